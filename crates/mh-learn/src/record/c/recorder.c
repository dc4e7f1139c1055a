/* Records the MPI calls of a process into which it is preloaded. See docs/recorder.md.
 *
 * It is one translation unit, so that it exports nothing but MPI's names. */

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <mpi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

/* Each part uses those above it. */
#include "support.h"
#include "symbols.h"
#include "table.h"
#include "file.h"
#include "clock.h"
#include "sites.h"
#include "call.h"
#include "communicators.h"
#include "requests.h"
#include "notes.h"

#include "wrap_lifetime.h"
#include "wrap_communicators.h"
#include "wrap_requests.h"

#define SIZED(name) name
#define COUNT int
#define OFFSET int
#include "wrap_messages.h"
#include "wrap_collectives.h"

/* MPI 4 has each of those again, for large counts. */
#if MPI_VERSION >= 4
#undef SIZED
#undef COUNT
#undef OFFSET
#define SIZED(name) name##_c
#define COUNT MPI_Count
#define OFFSET MPI_Aint
#include "wrap_messages.h"
#include "wrap_collectives.h"
#endif

#include "wrap_unmodelled.h"
