/* Two ranks poll, start threads and children, or fail, as the argument says. */

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>

#include "scenes.h"

#define WORLD MPI_COMM_WORLD

static double cpu_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

static void compute(double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;) {}
}

/* Rank 0 polls for 0.4 CPU seconds, and later computes 0.2 in a hundred pieces between polls. */
static void polling(void) {
    int found;
    MPI_Request request;
    MPI_Irecv(NULL, 0, MPI_INT, 1 - rank, 0, WORLD, &request);
    for (double end = cpu_seconds() + 0.4; rank == 0 && cpu_seconds() < end;) {
        for (int poll = 0; poll < 10000; poll++) {
            MPI_Testall(1, &request, &found, no_statuses);
            MPI_Iprobe(MPI_ANY_SOURCE, 1, WORLD, &found, MPI_STATUS_IGNORE);
        }
    }
    MPI_Barrier(WORLD);
    for (int piece = 0; rank == 0 && piece < 100; piece++) {
        compute(0.002);
        usleep(2000);
        MPI_Test(&request, &found, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(WORLD);
    MPI_Send(NULL, 0, MPI_INT, 1 - rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange(void *argument) {
    int tag = *(int *)argument, out[4] = {0}, in[4];
    for (int round = 0; round < 200; round++) {
        MPI_Request requests[2];
        MPI_Irecv(in, 4, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, &requests[0]);
        MPI_Isend(out, tag, MPI_INT, rank, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, no_statuses);
    }
    return NULL;
}

static void threads(void) {
    pthread_t threads[4];
    int tags[] = {1, 2, 3, 4};
    for (int at = 0; at < 4; at++) pthread_create(&threads[at], NULL, exchange, &tags[at]);
    for (int at = 0; at < 4; at++) pthread_join(threads[at], NULL);
}

static void children(void) {
    MPI_Barrier(WORLD);
    if (system("echo child >>children && ! grep -q libmpi /proc/self/maps")) MPI_Abort(WORLD, 1);
    if (fork() == 0) exit(0);
    wait(NULL);
    MPI_Barrier(WORLD);
}

static void death(void) {
    MPI_Barrier(WORLD);
    raise(SIGKILL);
}

static void no_room(void) {
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
    for (int round = 0; round < 50000; round++) MPI_Barrier(MPI_COMM_SELF);
}

int main(int count, char **words) {
    const struct scene scenes[] = {SCENE(polling), SCENE(threads), SCENE(children), SCENE(death),
                                   SCENE(no_room), {0}};
    int provided;
    compute(0.05);
    MPI_Init_thread(&count, &words, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE) MPI_Abort(WORLD, 1);
    int result = play(scenes, words[1]);
    compute(0.05);
    return result;
}
