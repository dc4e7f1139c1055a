/* Three ranks make the calls of the scene that the argument names. */

#include <mpi.h>

#include "scenes.h"

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int out[1 << 16], in[1 << 16];
static MPI_Request requests[4];

static void modes(void) {
    static char buffer[1 << 20];
    MPI_Buffer_attach(buffer, sizeof buffer);
    if (rank == 1) {
        MPI_Irecv(in, 9, MPI_INT, 0, 4, WORLD, &requests[0]);
        MPI_Irecv(in + 9, 9, MPI_INT, 0, 8, WORLD, &requests[1]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Datatype strided;
        MPI_Type_vector(3, 2, 5, MPI_DOUBLE, &strided);
        MPI_Type_commit(&strided);
        MPI_Send(out, 2, strided, 1, 1, WORLD);
        MPI_Ssend(out, 2, MPI_INT, 1, 2, WORLD);
        MPI_Bsend(out, 3, MPI_INT, 1, 3, WORLD);
        MPI_Rsend(out, 4, MPI_INT, 1, 4, WORLD);
        MPI_Isend(out, 5, MPI_INT, 1, 5, WORLD, &requests[0]);
        MPI_Issend(out, 6, MPI_INT, 1, 6, WORLD, &requests[1]);
        MPI_Ibsend(out, 7, MPI_INT, 1, 7, WORLD, &requests[2]);
        MPI_Irsend(out, 8, MPI_INT, 1, 8, WORLD, &requests[3]);
        MPI_Waitall(4, requests, no_statuses);
        MPI_Isend(out, 9, MPI_INT, 1, 9, WORLD, &requests[0]);
        MPI_Request_free(&requests[0]);
    } else if (rank == 1) {
        MPI_Recv(in + 99, 12, MPI_DOUBLE, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
        for (int count = 0; count < 6; count++)
            MPI_Recv(in + 99, 9, MPI_INT, 0, MPI_ANY_TAG, WORLD, IGNORE);
        MPI_Waitall(2, requests, no_statuses);
    }
}

/* The ranks are a line, so the ends lack a neighbour. */
static void edges(void) {
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank < 2 ? rank + 1 : MPI_PROC_NULL;
    MPI_Sendrecv(out, 1, MPI_INT, right, 1, in, 9, MPI_INT, left, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Sendrecv_replace(in, 2, MPI_INT, left, 2, right, 2, WORLD, IGNORE);
    MPI_Recv_init(in, 3, MPI_INT, left, 3, WORLD, &requests[0]);
    MPI_Send_init(out, 3, MPI_INT, right, 3, WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(2, requests, no_statuses);
    for (int at = 0; at < 2; at++) {
        MPI_Start(&requests[at]);
        MPI_Wait(&requests[at], IGNORE);
        MPI_Wait(&requests[at], IGNORE);
        MPI_Request_free(&requests[at]);
    }
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 4, WORLD, &requests[0]);
    MPI_Isend(out, 1, MPI_INT, MPI_PROC_NULL, 4, WORLD, &requests[1]);
    MPI_Waitall(2, requests, no_statuses);
}

/* Rank 0 takes twelve messages of rank 2, each in another way. */
static void waits(void) {
    for (int tag = 0; tag < 12 && rank == 2; tag++) MPI_Send(out, 1, MPI_INT, 0, tag, WORLD);
    if (rank != 0) return;
    MPI_Message message;
    MPI_Request *request = &requests[1];
    requests[0] = MPI_REQUEST_NULL;
    for (int way = 0; way < 12; way++) {
        int done = 0, places[2];
        if (way < 9) MPI_Irecv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, request);
        if (way == 0) MPI_Wait(request, IGNORE);
        if (way == 1) MPI_Waitall(2, requests, no_statuses);
        if (way == 2) MPI_Waitany(2, requests, places, IGNORE);
        if (way == 3) MPI_Waitsome(2, requests, &done, places, no_statuses);
        while (way == 4 && !done) MPI_Test(request, &done, IGNORE);
        while (way == 5 && !done) MPI_Testall(2, requests, &done, no_statuses);
        while (way == 6 && !done) MPI_Testany(2, requests, places, &done, IGNORE);
        while (way == 7 && !done) MPI_Testsome(2, requests, &done, places, no_statuses);
        while (way == 8 && !done) MPI_Request_get_status(*request, &done, IGNORE);
        if (way == 9) {
            MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
            MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
        } else if (way == 10) {
            MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, IGNORE);
            MPI_Mrecv(in, 1, MPI_INT, &message, IGNORE);
        } else if (way == 11) {
            while (!done) MPI_Improbe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &done, &message, IGNORE);
            MPI_Imrecv(in, 1, MPI_INT, &message, request);
        }
        MPI_Waitany(2, requests, places, IGNORE);
        MPI_Waitsome(2, requests, &done, places, no_statuses);
    }
    MPI_Irecv(in, 1, MPI_INT, 1, 99, WORLD, request);
    MPI_Cancel(request);
    MPI_Wait(request, IGNORE);
}

/* Arguments that MPI ignores are given invalid values. */
static void collectives(void) {
    const MPI_Datatype none = MPI_DATATYPE_NULL, types[] = {MPI_INT, MPI_INT, MPI_INT};
    const int counts[] = {1, 2, 6}, offsets[] = {0, 40, 80}, twos[] = {2, 2, 2};
    const int own[] = {counts[rank], counts[rank], counts[rank]};
    MPI_Bcast(in, 1, MPI_INT, 2, WORLD);
    MPI_Reduce(rank == 1 ? MPI_IN_PLACE : out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(out, in, 4, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(out, in, 5, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter_block(out, in, 6, MPI_INT, MPI_SUM, WORLD);
    MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
    if (rank == 0) {
        MPI_Gather(MPI_IN_PLACE, 99, none, in, 7, MPI_INT, 0, WORLD);
        MPI_Scatter(out, 8, MPI_INT, MPI_IN_PLACE, 99, none, 0, WORLD);
        MPI_Gatherv(MPI_IN_PLACE, 99, none, in, counts, offsets, MPI_INT, 0, WORLD);
        MPI_Scatterv(out, counts, offsets, MPI_INT, MPI_IN_PLACE, 99, none, 0, WORLD);
    } else {
        MPI_Gather(out, 7, MPI_INT, NULL, 99, none, 0, WORLD);
        MPI_Scatter(NULL, 99, none, in, 8, MPI_INT, 0, WORLD);
        MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, none, 0, WORLD);
        MPI_Scatterv(NULL, NULL, NULL, none, in, counts[rank], MPI_INT, 0, WORLD);
    }
    MPI_Allgather(MPI_IN_PLACE, 99, none, in, 9, MPI_INT, WORLD);
    MPI_Alltoall(MPI_IN_PLACE, 99, none, in, 10, MPI_INT, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 99, none, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallv(out, own, offsets, MPI_INT, in, counts, offsets, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, twos, offsets, MPI_INT, WORLD);
    MPI_Alltoallw(out, counts, offsets, types, in, own, offsets, types, WORLD);
    MPI_Ibarrier(WORLD, &requests[0]);
    MPI_Iallreduce(out, in, 11, MPI_INT, MPI_SUM, WORLD, &requests[1]);
    MPI_Iallgatherv(out, counts[rank], MPI_INT, in + 99, counts, offsets, MPI_INT, WORLD,
                    &requests[2]);
    MPI_Waitall(3, requests, no_statuses);
}

static void communicators(void) {
    MPI_Comm ends, copy, grid, row;
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &ends);
    if (rank == 0) MPI_Send(out, 1 << 16, MPI_INT, 0, 1, ends);
    if (rank == 2) {
        MPI_Irecv(in, 1 << 16, MPI_INT, MPI_ANY_SOURCE, 1, ends, &requests[0]);
        MPI_Wait(&requests[0], IGNORE);
    }
    if (rank != 1) MPI_Bcast(in, 2, MPI_INT, 1, ends);
    for (int round = 0; round < 2; round++) {
        MPI_Comm_dup(WORLD, &copy);
        MPI_Barrier(copy);
        MPI_Comm_free(&copy);
    }
    MPI_Comm_idup(WORLD, &copy, &requests[0]);
    MPI_Wait(&requests[0], IGNORE);
    MPI_Cart_create(copy, 2, (int[]){3, 1}, (int[]){0, 0}, 0, &grid);
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    MPI_Barrier(row);
    MPI_Barrier(MPI_COMM_SELF);
}

static void unmodelled(void) {
    MPI_File file;
    MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);

    MPI_Win window;
    int *cell, found = -1;
    MPI_Win_allocate(16, sizeof(int), MPI_INFO_NULL, WORLD, &cell, &window);
    *cell = 10 + rank;
    MPI_Win_fence(0, window);
    MPI_Get_accumulate(&rank, 1, MPI_INT, &found, 1, MPI_INT, rank, 0, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    if (found != 10 + rank) MPI_Abort(WORLD, 1);
    MPI_Win_free(&window);

    MPI_Comm side, bridge, ring;
    MPI_Comm_split(WORLD, rank > 0, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 5, &bridge);
    MPI_Barrier(bridge);
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){1}, 0, &ring);
    MPI_Ineighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, ring, &requests[0]);
    MPI_Wait(&requests[0], IGNORE);
}

static void version_four(void) {
#if MPI_VERSION >= 4
    if (rank == 0) MPI_Send_c(out, 5, MPI_INT, 1, 1, WORLD);
    if (rank == 1) MPI_Recv_c(in, 5, MPI_INT, 0, 1, WORLD, IGNORE);
    MPI_Allreduce_init(out, in, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[0]);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&requests[0]);
        MPI_Wait(&requests[0], IGNORE);
    }
    MPI_Request_free(&requests[0]);
#endif
}

int main(int count, char **words) {
    const struct scene scenes[] = {SCENE(modes), SCENE(edges), SCENE(waits), SCENE(collectives),
                                   SCENE(communicators), SCENE(unmodelled), SCENE(version_four), {0}};
    MPI_Init(&count, &words);
    return play(scenes, words[1]);
}
