/* Has no MPI until it opens a library, privately, as Python opens mpi4py. */

#include <dlfcn.h>
#include <stddef.h>

int main(int count, char **words) {
    void *library = count > 1 ? dlopen(words[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    return library ? ((int (*)(void))dlsym(library, "ring"))() : 1;
}
