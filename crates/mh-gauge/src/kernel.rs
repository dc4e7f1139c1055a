//! The computation that cores are compared by. Stored speeds depend on it, so it must not change.

use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};

/// The matrix fits the second-level cache, as a well-blocked solver's does.
const ORDER: usize = 128;
const LANES: usize = 4;
/// Timings are short so that some escape every interruption, and the best counts.
const TIMING: f64 = 0.5e-3;
const TIMINGS: usize = 60;

/// The flops a second of this core. It is taken in CPU time, so load and quotas do not show.
pub fn speed() -> f64 {
    let matrix = vec![1.0 / ORDER as f64; ORDER * ORDER];
    let mut vector = [1.0; ORDER];
    let timing = |_| {
        let (start, mut products) = (cpu_time(), 0);
        while cpu_time() - start < TIMING {
            for _ in 0..8 {
                vector = multiply(black_box(&matrix), black_box(&vector));
                products += 1;
            }
        }
        (products * 2 * ORDER * ORDER) as f64 / (cpu_time() - start)
    };
    (0..TIMINGS).map(timing).fold(0.0, f64::max)
}

fn multiply(matrix: &[f64], vector: &[f64; ORDER]) -> [f64; ORDER] {
    let (rows, _) = matrix.as_chunks::<ORDER>();
    std::array::from_fn(|row| {
        let mut sums = [0.0; LANES];
        for (a, x) in rows[row].as_chunks::<LANES>().0.iter().zip(vector.as_chunks::<LANES>().0) {
            (0..LANES).for_each(|lane| sums[lane] += a[lane] * x[lane]);
        }
        sums.iter().sum()
    })
}

fn cpu_time() -> f64 {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 * 1e-9
}
