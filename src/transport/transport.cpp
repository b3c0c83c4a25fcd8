#include "transport/transport.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <thread>

#include "base/stopwatch.hpp"
#include "host/limits.hpp"
#include "host/network.hpp"
#include "tercet/error.hpp"
#include "trace/range.hpp"
#include "transport/implementations.hpp"

namespace tercet {
namespace {

std::string_view environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Two ranks on one GPU, if there are any. NCCL lets them be if NCCL_HOSTID tells them apart.
std::optional<std::pair<int, int>> ranks_sharing_a_gpu(const Device& device,
                                                       const Communicator& comm) {
  struct Seat {
    std::array<char, 16> gpu;
    std::size_t host;
  };
  const std::string_view host = environment("NCCL_HOSTID");
  const std::vector<Seat> seats =
      comm.gather(Seat{device.info().id, std::hash<std::string_view>{}(host)}, "the start");
  std::map<std::pair<std::array<char, 16>, std::size_t>, int> first_in;
  for (int rank = 0; rank < comm.size(); ++rank) {
    const Seat& seat = seats[static_cast<std::size_t>(rank)];
    const auto [first, is_new] = first_in.try_emplace({seat.gpu, seat.host}, rank);
    if (!is_new) return std::pair{first->second, rank};
  }
  return {};
}

void check_nccl(const Device& device, const Communicator& comm) {
  if (!built_with_nccl()) {
    throw InputError(
        "the nccl transport is not in this build; use --transport mpi, or configure tercet with "
        "--with-nccl");
  }
  if (const auto pair = ranks_sharing_a_gpu(device, comm)) {
    throw InputError(fmt::format(
        "the nccl transport needs a GPU for each rank, but ranks {} and {} share one; start one "
        "rank per GPU, or use --transport mpi",
        pair->first, pair->second));
  }
}

void check_cuda_mpi() {
  if (mpi_is_cuda_aware() || environment("TERCET_MPI_IS_CUDA_AWARE") == "1") return;
  throw InputError(
      "the cuda-mpi transport needs a CUDA-aware MPI, and this one does not say that it is; use "
      "--transport nccl or mpi, or set TERCET_MPI_IS_CUDA_AWARE=1 if you know better");
}

/// Each connection over a network keeps a socket, and there is one each way for every peer.
void warn_of_file_limit(const Communicator& comm,
                        const std::function<void(const std::string&)>& warn) {
  const Index needed = 2 * Index{comm.size()} + 128;
  const Index limit = comm.reduced(Communicator::Op::min, host::open_file_limit(), "the start");
  if (limit >= needed) return;
  warn(fmt::format(
      "NCCL may open {} files on each of {} ranks, but the limit is {}; raise it with ulimit -n",
      needed, comm.size(), limit));
}

}  // namespace

std::string version_name(const NcclVersion& version) {
  return fmt::format("{}", fmt::join(version, "."));
}

std::optional<std::string> reason_to_avoid_nccl(std::span<const NcclVersion> versions,
                                                Index nodes) {
  // By NCCL's release notes, 2.27.3, 2.28.7 and 2.28.9 each end a hang of sparse sends at scale.
  // The later ones can hang where they connect through a neighbouring GPU at run time.
  const auto unsafe = std::ranges::find_if(versions, [](const NcclVersion& v) {
    return v < NcclVersion{2, 28, 9} || (v >= NcclVersion{2, 29, 7} && v <= NcclVersion{2, 30, 4});
  });
  if (nodes == 1 || unsafe == versions.end()) return {};
  return fmt::format(
      "NCCL {} can hang between nodes; take 2.28.9 or one after 2.30.4, or insist with "
      "--transport nccl",
      version_name(*unsafe));
}

bool runs_over_tcp(Connection& connection, Index nodes, const Communicator& comm) {
  std::vector<double> zeros(MiB / sizeof(double));
  const Index before = host::bytes_received_by_tcp();
  comm.barrier("the start");
  connection.transport->sum(zeros, {connection.spare.get(), MiB});
  const Index received = host::bytes_received_by_tcp() - before;
  // Every node must receive the whole MiB, and all other traffic is a few words.
  return comm.reduced(Communicator::Op::sum, received, "the start") > nodes * MiB / 2;
}

std::vector<Exchange> one_message_per_peer(const Exchange& exchange) {
  std::vector<Exchange> groups;
  for (const auto direction : {&Exchange::sends, &Exchange::receives}) {
    std::map<int, std::size_t> earlier;  // By peer.
    for (const Message& message : exchange.*direction) {
      const std::size_t n = earlier[message.peer]++;
      if (n == groups.size()) groups.emplace_back();
      (groups[n].*direction).push_back(message);
    }
  }
  return groups;
}

void await_on_all(const Communicator& comm, std::string_view what,
                  const std::function<bool()>& done) {
  const Stopwatch waited;
  bool is_done = false;
  do {
    comm.together(what, [&] {
      is_done = is_done || done();
      if (is_done) return;
      if (comm.timeout() > 0 && waited.seconds() > comm.timeout()) {
        comm.fail(
            what,
            fmt::format(
                "no answer from the other ranks within {:.4g} s (--timeout sets this deadline)",
                comm.timeout()));
      }
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    });
  } while (comm.reduced(Communicator::Op::min, Index{is_done}, what) == 0);
}

std::string transport_name(TransportChoice choice) {
  if (choice == TransportChoice::nccl) return "nccl";
  return choice == TransportChoice::cuda_mpi ? "cuda-mpi" : "mpi";
}

TransportChoice choose_transport(TransportChoice choice, const Device& device,
                                 const Communicator& comm) {
  const bool is_gpu = device.info().is_gpu;
  if (choice == TransportChoice::automatic) {
    const bool nccl = is_gpu && built_with_nccl() && !ranks_sharing_a_gpu(device, comm);
    return nccl ? TransportChoice::nccl : TransportChoice::mpi;
  }
  if (choice != TransportChoice::mpi && !is_gpu) {
    throw InputError(fmt::format(
        "the {} transport moves data between GPUs, but this run is on the CPU; use --transport "
        "mpi, or --backend cuda on nodes with GPUs",
        transport_name(choice)));
  }
  if (choice == TransportChoice::nccl) check_nccl(device, comm);
  if (choice == TransportChoice::cuda_mpi) comm.together("the start", check_cuda_mpi);
  return choice;
}

std::unique_ptr<Transport> open_transport(TransportChoice choice, Device& device,
                                          const Communicator& comm) {
  // One rank moves nothing, and needs neither NCCL nor buffers.
  if (comm.size() == 1) return open_mpi(comm, nullptr);
  if (choice == TransportChoice::nccl) return open_nccl(comm);
  const bool is_staged = choice == TransportChoice::mpi && device.info().is_gpu;
  std::unique_ptr<Transport> transport;
  comm.together("the start", [&] { transport = open_mpi(comm, is_staged ? &device : nullptr); });
  return transport;
}

Connection connect(TransportChoice chosen, bool is_automatic, Device& device,
                   const Communicator& comm, const std::function<void(const std::string&)>& warn,
                   const TransportOpener& open) {
  if (chosen != TransportChoice::nccl || comm.size() == 1)
    return {chosen, {}, open(chosen, device, comm)};
  const Index nodes =
      comm.reduced(Communicator::Op::sum, Index{comm.rank_on_node() == 0}, "the start");
  const auto reason = reason_to_avoid_nccl(comm.gather(nccl_version(), "the start"), nodes);
  const auto by_mpi = [&](std::string_view why) -> Connection {
    warn(fmt::format("using the mpi transport, as {}", why));
    return {TransportChoice::mpi, {}, open(TransportChoice::mpi, device, comm)};
  };
  if (is_automatic && reason) return by_mpi(*reason);
  warn_of_file_limit(comm, warn);
  try {
    // NCCL's connections can take gigabytes, so they are made before the free memory is measured.
    Connection nccl{chosen, {}, open(chosen, device, comm)};
    const trace::Range range("warm-up");
    comm.together("the start", [&] { nccl.spare = device.allocate(MiB); });
    nccl.transport->warm_up({nccl.spare.get(), MiB});
    const Index has_fabric =
        comm.reduced(Communicator::Op::min, Index{host::has_fast_fabric()}, "the start");
    if (nodes > 1 && has_fabric != 0 && runs_over_tcp(nccl, nodes, comm)) {
      warn(
          "NCCL moves its data by TCP, though the nodes have a faster fabric; load the site's "
          "network plugin for NCCL and name it in NCCL_NET, or use --transport mpi");
    }
    return nccl;
  } catch (const CommunicationError& error) {
    if (!is_automatic || !is_shared_by_all_ranks(error)) throw;
    return by_mpi(error.what());
  }
}

}  // namespace tercet
