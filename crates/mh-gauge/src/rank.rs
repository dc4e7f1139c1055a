//! An MPI rank that only starts and ends, under whichever library the application uses.

#![expect(unsafe_code, reason = "the library is only known at run time")]

use std::ffi::{c_int, c_void};
use std::ptr::null_mut;

use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_LAZY};

/// Uses the first of `libraries` that loads.
pub fn start_and_end(libraries: &[String]) -> Option<()> {
    // SAFETY: These are MPI libraries, and each signature is the standard's in that library's ABI.
    unsafe {
        let open = |name: &String| Library::open(Some(name), RTLD_LAZY | RTLD_GLOBAL).ok();
        // Its threads and exit handlers outlive any scope.
        let mpi = Box::leak(Box::new(libraries.iter().find_map(open)?));
        let init = mpi.get::<extern "C" fn(*mut c_void, *mut c_void) -> c_int>("MPI_Init").ok()?;
        let finalize = mpi.get::<extern "C" fn() -> c_int>("MPI_Finalize").ok()?;
        init(null_mut(), null_mut());
        // A barrier opens connections, as every program must. Only Open MPI gets one, since MPICH
        // 4.0 can hang in `MPI_Finalize` after it.
        if let Ok(world) = mpi.get::<*mut c_void>("ompi_mpi_comm_world") {
            mpi.get::<extern "C" fn(*mut c_void) -> c_int>("MPI_Barrier").ok()?(world.into_raw());
        }
        (finalize() == 0).then_some(())
    }
}
