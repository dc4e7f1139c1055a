/* Runs one function of a test program, and ends MPI. */

#include <mpi.h>
#include <string.h>
#include <unistd.h>

struct scene {
    const char *name;
    void (*function)(void);
};

#define SCENE(function) {#function, function}

static int rank;
/* GCC takes MPICH's constant for an array that is too short. */
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

static int play(const struct scene *scene, const char *name) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (scene->name && strcmp(scene->name, name)) scene++;
    if (!scene->name) MPI_Abort(MPI_COMM_WORLD, 2);
    scene->function();
    /* MPICH 4.0 can hang if the ranks end just after a message. */
    usleep(200000);
    return MPI_Finalize();
}
