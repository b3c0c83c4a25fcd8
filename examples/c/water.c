/* The (T) energy through the C interface. No rank holds a tensor: a callback reads each block that
 * tercet asks for from a column-major file.
 *
 *     mpirun -np 2 ./water_c examples/water 4 13 */
#include <stdio.h>
#include <stdlib.h>
#include <tercet/tercet.h>

typedef struct {
  const char* name;
  const char* file_name;
  int dimensions;
  int64_t shape[4];
  FILE* file;
} Tensor;

static int read_block(const int64_t begin[4], const int64_t extent[4], double* values,
                      void* context) {
  const Tensor* tensor = context;
  const int64_t* shape = tensor->shape;
  const size_t run = (size_t)extent[0];
  if (tensor->file == NULL) return 1;
  for (int64_t s = begin[3]; s < begin[3] + extent[3]; ++s) {
    for (int64_t r = begin[2]; r < begin[2] + extent[2]; ++r) {
      for (int64_t q = begin[1]; q < begin[1] + extent[1]; ++q, values += run) {
        const int64_t first = begin[0] + shape[0] * (q + shape[1] * (r + shape[2] * s));
        if (fseek(tensor->file, first * (long)sizeof(double), SEEK_SET) != 0) return 1;
        if (fread(values, sizeof(double), run, tensor->file) != run) return 1;
      }
    }
  }
  return 0;
}

int main(int argc, char** argv) {
  if (argc != 4) {
    fprintf(stderr, "usage: %s FOLDER NO NV\n", argv[0]);
    return 2;
  }
  const int64_t no = atol(argv[2]);
  const int64_t nv = atol(argv[3]);
  int provided, rank;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);

  Tensor tensors[] = {{"eps_h", "EigenEnergiesH", 1, {no}, NULL},
                      {"eps_p", "EigenEnergiesP", 1, {nv}, NULL},
                      {"t1", "AmplitudesPH", 2, {nv, no}, NULL},
                      {"t2", "AmplitudesPPHH", 4, {nv, nv, no, no}, NULL},
                      {"v_pphh", "CoulombIntegralsPPHH", 4, {nv, nv, no, no}, NULL},
                      {"v_hhhp", "CoulombIntegralsHHHP", 4, {no, no, no, nv}, NULL},
                      {"v_ppph", "CoulombIntegralsPPPH", 4, {nv, nv, nv, no}, NULL}};
  const Tensor* end = tensors + sizeof tensors / sizeof *tensors;
  for (Tensor* t = tensors; t != end; ++t) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s.elements", argv[1], t->file_name);
    t->file = fopen(path, "rb");
    if (t->file == NULL) perror(path);
  }

  tercet_job* job = tercet_create();
  for (Tensor* t = tensors; t != end; ++t) {
    tercet_set_callback(job, t->name, read_block, t, t->dimensions, t->shape, TERCET_REAL);
  }
  tercet_set_option(job, "memory", "500M");
  tercet_set_communicator(job, MPI_COMM_WORLD);
  if (tercet_run(job) != TERCET_OK) {
    fprintf(stderr, "%s\n", tercet_message(job));
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  if (rank == 0) printf("Energy: %.15f\n", tercet_number(job, "energy_t"));
  tercet_destroy(job);

  for (Tensor* t = tensors; t != end; ++t) fclose(t->file);
  MPI_Finalize();
  return 0;
}
