/* tercet's C interface. Options, tensors and results go by name, so a later version can add to
 * them without breaking a compiled caller. */
#ifndef TERCET_TERCET_H
#define TERCET_TERCET_H

#include <mpi.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Input, options and the latest report. One thread at a time may use a job. */
typedef struct tercet_job tercet_job;

typedef enum {
  TERCET_OK = 0,
  TERCET_INCOMPLETE = 1,          /* Stopped, or not converged: a report, but no energy. */
  TERCET_INPUT_ERROR = 2,         /* On all ranks together. */
  TERCET_MEMORY_ERROR = 3,        /* On all ranks together. */
  TERCET_DEVICE_ERROR = 4,        /* Perhaps on this rank alone: call MPI_Abort. */
  TERCET_COMMUNICATION_ERROR = 5, /* Likewise. */
  TERCET_OTHER_ERROR = 6          /* Likewise. */
} tercet_status;

/* Flags of a tensor, to be joined with |. */
enum {
  TERCET_REAL = 0,
  TERCET_COMPLEX = 1,       /* An element is two doubles. */
  TERCET_ROW_MAJOR = 2,     /* The last index runs fastest. Otherwise the first does. */
  TERCET_HALF_GRID = 4,     /* For the vertex: it gives real integrals. */
  TERCET_SPIN_ORBITALS = 8, /* For t2 or the vertex: all orbitals are spin orbitals. */
  TERCET_INT = 16           /* For an array of the group or of labels: an element is an int. */
};

/* An observer should ignore events that it does not know. */
typedef enum {
  TERCET_POLL = 0,      /* On every rank, between steps: a chance to stop. */
  TERCET_PLAN = 1,      /* On rank 0, before the load: the report has sizes, back end and tiles. */
  TERCET_PROGRESS = 2,  /* On rank 0: see "fraction", "seconds", "seconds_left" and "gflops". */
  TERCET_WARNING = 3,   /* On rank 0: see tercet_message. */
  TERCET_CCSD_PLAN = 4, /* On rank 0, before CCSD: the report has sizes, back end and memory. */
  TERCET_ITERATION = 5, /* On rank 0: see "number", "energy", "change", "residual", "seconds". */
  TERCET_LAMBDA_ITERATION = 6 /* On rank 0: see "number", "residual" and "seconds". */
} tercet_event;

/* Writes a block's elements with no gaps, and returns 0, or anything else if it cannot. Indices
 * count from 0; those that the tensor lacks have begin 0 and extent 1. Any rank may ask for any
 * block at any time, so it must not wait for a matching call on another rank. */
typedef int (*tercet_fill)(const int64_t begin[4], const int64_t extent[4], double* values,
                           void* context);

/* Returns 0 to go on. Anything else, from any rank, stops all ranks at the next step. */
typedef int (*tercet_observer)(const tercet_job* job, tercet_event event, void* context);

/* NULL if memory has run out. The other functions take that too, and tercet_run then fails. */
tercet_job* tercet_create(void);
void tercet_destroy(tercet_job* job);

/* The setters only take note, and a later call replaces an earlier one of the same name.
 * tercet_run checks it all, so that a mistake on one rank is an error on every rank. */

/* `data` is not copied, and must last through tercet_run; NULL removes a tensor that has elements.
 * In a build with CUDA it may lie in a GPU's memory.
 * A tensor of four indices that has one dimension is packed: it holds the blocks that labels allow.
 * `shape` and `strides` hold `dimensions` numbers. Strides count elements; NULL means no gaps. */
void tercet_set_array(tercet_job* job, const char* tensor, const void* data, int dimensions,
                      const int64_t* shape, const int64_t* strides, int flags);
/* A NULL `fill` removes the tensor. */
void tercet_set_callback(tercet_job* job, const char* tensor, tercet_fill fill, void* context,
                         int dimensions, const int64_t* shape, int flags);
/* Room on the host for a result or a spin block of it, the first index fastest: "t1", "t2", "l1" or
 * "l2" if the run solves for them, converged or not, and "d_fock" or "d_vertex" with the option
 * derivatives. NULL removes it. */
void tercet_set_output(tercet_job* job, const char* tensor, double* data, int64_t doubles);
/* A member of tercet::Options, such as ("backend", "cpu") or ("memory", "8G"). NULL unsets it. */
void tercet_set_option(tercet_job* job, const char* name, const char* value);
/* A key of a folder's Calculation.yaml, such as ("ccsdEnergy", "-0.2112"). NULL unsets it. */
void tercet_set_record(tercet_job* job, const char* key, const char* value);
void tercet_set_observer(tercet_job* job, tercet_observer observer, void* context);
/* Without one, or with MPI_COMM_NULL, the job runs alone and MPI need not have started. */
void tercet_set_communicator(tercet_job* job, MPI_Comm comm);
void tercet_set_fortran_communicator(tercet_job* job, MPI_Fint comm);
/* Keeps the GPU and NCCL open between runs, in the context of `holder`: this job, or another. The
 * context closes when no job is left that shares it. With NULL, each run opens its own again. */
void tercet_share_context(tercet_job* job, tercet_job* holder);

/* Collective. Callbacks and the observer run on the calling thread. A job can be run again. */
tercet_status tercet_run(tercet_job* job);
/* Writes the tensors and the record as a folder for the command, in place of any that it holds.
 * One process calls it, alone. */
tercet_status tercet_write_folder(tercet_job* job, const char* folder);

/* For a job that runs on many sets of one molecule's orbitals: its fit L[G,mn], over `naux` G and
 * the pairs m >= n of `functions` basis functions. `fill` gets blocks of whole rows, in which mn
 * runs fastest, as m(m+1)/2 + n. A NULL `fill` removes the fit. */
void tercet_set_fit(tercet_job* job, tercet_fill fill, void* context, int64_t naux,
                    int64_t functions);
/* Sets "vertex", or a spin block of it, to that of the real orbitals `coefficients`[m,p], m
 * fastest. It is made on the device that the job's options choose. A GPU in a shared context keeps
 * the fit, as far as a third of its memory goes. Each process calls it alone. */
tercet_status tercet_cut_vertex(tercet_job* job, const char* tensor, const double* coefficients,
                                int64_t orbitals);

/* A member of tercet::Report, such as "energy_t" or "wait_seconds.mean". NaN if there is none. */
double tercet_number(const tercet_job* job, const char* name);
/* Likewise for text, such as "backend". NULL if there is none. Copy it to keep it. */
const char* tercet_text(const tercet_job* job, const char* name);
/* Why the latest run did not give TERCET_OK, or the warning being observed. Never NULL. */
const char* tercet_message(const tercet_job* job);

/* The names that tercet_set_option takes, for n = 0, 1 and so on. NULL past the last. */
const char* tercet_option_name(int n);
/* Likewise for tercet_number and tercet_text. The number "warnings" is the length of that list, and
 * the text "warnings.0" is its first item. */
const char* tercet_result_name(int n);
/* An entry of a table, or NULL; rows count from 0. "methods" has the columns "word", "parent" and
 * "tensors", and "tensors" has "name", "indices", "blocks" and "file". Spaces part a list. */
const char* tercet_table(const char* table, int row, const char* column);

const char* tercet_version(void);
/* 1 if this build has CUDA, and so takes arrays in a GPU's memory; else 0. */
int tercet_has_cuda(void);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
