! Makes the calls of ring.cpp, through mpif.h, `use mpi` or `use mpi_f08`.
program ring
#if defined(F08)
  use mpi_f08
#elif defined(MODULE)
  use mpi
#endif
  implicit none
#if defined(F08)
  type(MPI_Request) :: requests(2)
  type(MPI_Comm) :: reversed
#else
#if !defined(MODULE)
  include 'mpif.h'
#endif
  integer :: requests(2), reversed
#endif
  integer :: rank, ranks, round, error
  double precision :: out(5), in(5)

  out = 1
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  do round = 1, 2
    call MPI_Irecv(in, 5, MPI_DOUBLE_PRECISION, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &
                   requests(1), error)
    call MPI_Isend(out, 5, MPI_DOUBLE_PRECISION, mod(rank + 1, ranks), round, MPI_COMM_WORLD, &
                   requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed, error)
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, MPI_DOUBLE_PRECISION, reversed, error)
  call MPI_Barrier(reversed, error)
  call MPI_Barrier(reversed, error)
  call sleep(1)
  call MPI_Finalize(error)
end program ring
