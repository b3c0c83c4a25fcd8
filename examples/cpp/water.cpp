// The (T) energy through the C++ interface, from arrays that every rank holds.
//
//     mpirun -np 2 ./water_cpp examples/water
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <string>
#include <tercet/tercet.hpp>
#include <vector>

namespace {

std::vector<double> read(const std::filesystem::path& folder, const std::string& name) {
  const auto path = folder / (name + ".elements");
  std::vector<double> values(std::filesystem::file_size(path) / sizeof(double));
  std::ifstream file(path, std::ios::binary);
  file.exceptions(std::ios::failbit);
  file.read(reinterpret_cast<char*>(values.data()),
            static_cast<std::streamsize>(values.size() * sizeof(double)));
  return values;
}

double triples_energy(const std::filesystem::path& folder) {
  const auto eps_h = read(folder, "EigenEnergiesH");
  const auto eps_p = read(folder, "EigenEnergiesP");
  const auto t1 = read(folder, "AmplitudesPH");
  const auto t2 = read(folder, "AmplitudesPPHH");
  const auto v_pphh = read(folder, "CoulombIntegralsPPHH");
  const auto v_hhhp = read(folder, "CoulombIntegralsHHHP");
  const auto v_ppph = read(folder, "CoulombIntegralsPPPH");
  const auto no = static_cast<std::int64_t>(eps_h.size());
  const auto nv = static_cast<std::int64_t>(eps_p.size());

  tercet::Input input;
  input.eps_h = tercet::Array{eps_h.data(), {no}};
  input.eps_p = tercet::Array{eps_p.data(), {nv}};
  input.t1 = tercet::Array{t1.data(), {nv, no}};
  input.t2 = tercet::Array{t2.data(), {nv, nv, no, no}};
  input.v_pphh = tercet::Array{v_pphh.data(), {nv, nv, no, no}};
  input.v_hhhp = tercet::Array{v_hhhp.data(), {no, no, no, nv}};
  input.v_ppph = tercet::Array{v_ppph.data(), {nv, nv, nv, no}};

  tercet::Observer observer;
  observer.on_plan = [](const tercet::Report& plan) {
    std::printf("On %s\n", plan.device.c_str());
  };

  const tercet::Report report = tercet::triples(input, tercet::Options{}, MPI_COMM_WORLD, observer);
  return report.energy_t.value();
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  try {
    const double energy = triples_energy(argc > 1 ? argv[1] : ".");
    if (rank == 0) std::printf("Energy: %.15f\n", energy);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
}
