#include "context/context.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <exception>
#include <random>

#include "base/text.hpp"
#include "host/gpu_choice.hpp"
#include "host/limits.hpp"
#include "host/memory.hpp"
#include "tercet/error.hpp"

namespace tercet {
namespace {

constexpr std::string_view what = "the start";

int local_rank(const Communicator& comm) {
  const auto all = comm.gather(host::launcher_local_rank(), what);
  std::vector<std::optional<int>> on_node;
  for (const int rank : comm.neighbours()) on_node.push_back(all[rank]);
  return host::local_rank(on_node, comm.rank_on_node());
}

/// If one rank has no GPU, none uses one.
std::unique_ptr<Device> open_device(const Options& options, const Communicator& comm, int rank,
                                    const Context::Warn& warn) {
  const bool is_automatic = options.backend == BackendChoice::automatic;
  if (options.backend == BackendChoice::cuda || (is_automatic && built_with_cuda())) {
    try {
      std::unique_ptr<Device> gpu;
      comm.together(what, [&] { gpu = open_gpu(rank, options.device); });
      return gpu;
    } catch (const DeviceError& error) {
      if (!is_automatic) throw;
      warn(fmt::format("{}; using the CPU", error.what()));
    }
  }
  return open_cpu(options.cpu_gemm);
}

/// The ranks of this node that have this rank's device. Once it has returned, all ranks have taken
/// what they need besides their pools.
Index ranks_on(const DeviceInfo& device, const Communicator& comm) {
  const auto ids = comm.gather(device.id, what);
  return std::ranges::count_if(comm.neighbours(), [&](int rank) { return ids[rank] == device.id; });
}

/// What was asked and is not held, or else the default share, as far as `free` goes beyond a
/// reserve.
Index budget(std::optional<Index> asked, Index held, Index free, Index reserve,
             double default_share) {
  const Index usable = std::max<Index>(0, free - std::min(reserve, free / 2));
  const Index wanted = asked ? *asked - held : static_cast<Index>(default_share * real(free));
  return std::clamp<Index>(wanted, 0, usable);
}

/// Its `bytes` count towards `held` until it is freed.
Buffer tallied(Buffer buffer, Index bytes, Index& held) {
  held += bytes;
  return {buffer.release(), [free = buffer.get_deleter(), bytes, &held](std::byte* data) {
            free(data);
            held -= bytes;
          }};
}

}  // namespace

void Context::serve(Context* kept, MPI_Comm parent, double timeout,
                    const std::function<void(Context&, Communicator&)>& call) {
  Context own;
  Context& context = kept != nullptr && !kept->is_lent_.exchange(true) ? *kept : own;
  std::exception_ptr failure;
  try {
    call(context, context.duplicate_.emplace(parent, timeout));
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure || context.opening_ == 0) context.close();
  if (context.device_) context.device_->suspend();
  context.thread_setting_.reset();
  context.duplicate_.reset();
  context.is_lent_ = false;
  if (failure) std::rethrow_exception(failure);
}

void Context::begin(const Options& options, const Communicator& comm, const Warn& warn) {
  options_ = options;
  comm_ = &comm;
  threads_ = host::choose_threads(options.threads, comm);
  std::optional<int> gpu = options.device;
  comm.together(what, [&] {
    thread_setting_.emplace(threads_);
    if (!gpu && options.backend != BackendChoice::cpu) gpu = current_gpu();
  });
  const int rank_on_node = local_rank(comm);
  const Request request{options.backend, options.cpu_gemm, options.transport, gpu,
                        rank_on_node,    comm.rank(),      comm.size()};
  // Ranks that hold one opening, each in its old place, are those that made it.
  const auto openings = comm.gather(request == request_ && resume() ? opening_ : 0, what);
  if (openings[0] == 0 || std::ranges::count(openings, openings[0]) < comm.size()) {
    request_ = request;
    open(rank_on_node, warn);
  }

  const Index sharing = ranks_on(device_->info(), comm);
  if (sharing > ceil_div(std::ssize(comm.neighbours()), device_->info().visible)) {
    warn(fmt::format("{} ranks share one of their node's {} GPUs; give each rank its own `device`",
                     sharing, device_->info().visible));
  }
  const Index cores = comm.reduced(Communicator::Op::min, Index{host::usable_cores()}, what);
  if (threads_ > cores) {
    warn(fmt::format(
        "{} threads share {} on a rank; bind ranks to more (srun --cpus-per-task, mpirun "
        "--bind-to none), or use fewer threads",
        threads_, counted(cores, "core")));
  }
  if (device_->profile(threads_).is_slow_in_fp64 && options.precision == Precision::fp64) {
    warn("this GPU is slow in FP64; --precision mixed is many times faster, and reports its error");
  }
}

void Context::open(int rank_on_node, const Warn& warn) {
  close();
  // What opens with a warning is not kept, so the next call tries for better, or warns again.
  bool is_kept = is_lent_;
  const Warn note = [&](const std::string& text) {
    is_kept = false;
    warn(text);
  };
  process_ = getpid();
  device_ = open_device(options_, comm(), rank_on_node, note);
  connection_ = connect(choose_transport(options_.transport, *device_, comm()),
                        options_.transport == TransportChoice::automatic, *device_, comm(), note);
  const std::uint64_t mine = is_kept ? std::uint64_t{std::random_device()()} + 1 : 0;
  opening_ = comm().reduced(Communicator::Op::min, mine, what);
}

bool Context::resume() {
  if (device_ && (process_ != getpid() || !device_->resume())) {
    // After a fork, or a reset of the GPU, their handles are dead and cannot even be freed.
    std::ignore = connection_.transport.release();
    std::ignore = connection_.spare.release();
    std::ignore = device_.release();
  }
  return device_ != nullptr;
}

void Context::finish() {
  if (opening_ == 0) transport().close();
}

void Context::close() {
  resume();
  connection_.transport.reset();
  connection_.spare.reset();
  device_.reset();
  opening_ = 0;
}

Machine Context::machine() const {
  const DeviceInfo info = device_->info();
  const Index on_device = ranks_on(info, comm());
  const auto& neighbours = comm().neighbours();
  // The load's buffers and MPI lie outside the pool, and on a GPU so does the kernels' code.
  constexpr Index reserve = 400 * MiB;
  const Index node_share = host::free_memory() / std::ssize(neighbours);
  const Index host_share = std::min(node_share, host::free_address_space().value_or(node_share));

  Machine machine{.ranks = comm().size(),
                  .threads = threads_,
                  .memory = budget(options_.memory, held_, host_share, reserve, 0.8),
                  .cache = options_.cache,
                  .overlap = options_.overlap};
  comm().together(what, [&] {
    if (info.is_gpu) {
      machine.memory =
          budget(options_.memory, held_, device_->free_memory() / on_device, reserve, 0.9);
      machine.host_memory = budget(options_.host_memory, held_on_host_, host_share, reserve, 0.8);
    }
    if (options_.scratch.empty()) return;
    machine.disk = host::free_disk(options_.scratch) / std::ssize(neighbours);
  });
  const auto least = [&](Index own) { return comm().reduced(Communicator::Op::min, own, what); };
  for (Index* limit : {&machine.memory, &machine.host_memory, &machine.disk})
    *limit = least(*limit);

  // All ranks make one plan, so unlike devices take the first's profile and a packing that all
  // read.
  Profile& profile = machine.profile = device_->profile(threads_);
  const bool in_slivers = least(profile.exact.in_slivers ? 1 : 0) != 0;
  comm().broadcast(std::as_writable_bytes(std::span(&profile, 1)), 0, what);
  profile.exact.in_slivers = profile.low.in_slivers = in_slivers;
  return machine;
}

Pool Context::take(Index bytes, Index host_bytes, bool on_disk) {
  Pool pool;
  comm().together("the allocation of the pool", [&] {
    pool.on_device = tallied(device_->allocate(bytes), bytes, held_);
    if (on_disk) {
      pool.on_disk = std::make_unique<host::ScratchFile>(options_.scratch, host_bytes);
    } else {
      pool.on_host = tallied(device_->allocate_host(host_bytes), host_bytes, held_on_host_);
    }
  });
  return pool;
}

void Context::prepare_for_scratch(const Warn& warn) {
  if (connection_.choice != TransportChoice::nccl || comm().size() == 1) return;
  warn("using the mpi transport, as NCCL cannot send slices from the scratch file");
  connection_.transport->close();
  connection_.transport = open_transport(TransportChoice::mpi, *device_, comm());
  connection_.choice = TransportChoice::mpi;
  opening_ = 0;
}

}  // namespace tercet
