// Passes messages round a ring. It is a program, and also a library for loader.c.

#define OMPI_SKIP_MPICXX
#include <mpi.h>
#include <unistd.h>

#include <vector>

extern "C" int ring() {
    int rank, ranks;
    std::vector<double> out(5), in(5);
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int round = 1; round <= 2; round++) {
        MPI_Request requests[2];
        MPI_Status statuses[2];
        MPI_Irecv(in.data(), 5, MPI_DOUBLE, MPI_ANY_SOURCE, round, MPI_COMM_WORLD, &requests[0]);
        MPI_Isend(out.data(), 5, MPI_DOUBLE, (rank + 1) % ranks, round, MPI_COMM_WORLD, &requests[1]);
        MPI_Waitall(2, requests, statuses);
    }
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in.data(), 1, MPI_DOUBLE, reversed);
    MPI_Barrier(reversed);
    MPI_Barrier(reversed);
    usleep(200000);
    return MPI_Finalize();
}

int main() { return ring(); }
