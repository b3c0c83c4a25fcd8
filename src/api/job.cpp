#include "api/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <memory>
#include <set>

#include "api/call.hpp"
#include "api/offers.hpp"
#include "input/record.hpp"
#include "input/shape.hpp"
#include "schema/options.hpp"

namespace tercet {
namespace {

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size());
  std::uint64_t step = 1;  // Unsigned, as the shape has not been checked yet.
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = static_cast<std::int64_t>(step);
    step *= static_cast<std::uint64_t>(shape[axis]);
  }
  return strides;
}

template <class Scalar>
InputTensor typed_tensor(const tercet_job::Given& given) {
  const bool row_major = (given.flags & TERCET_ROW_MAJOR) != 0;
  if (given.fill == nullptr) {
    return Array<Scalar>{
        static_cast<const Scalar*>(given.data), given.shape,
        row_major && given.strides.empty() ? row_major_strides(given.shape) : given.strides};
  }
  const auto fill = [function = given.fill, context = given.context](const Block& block,
                                                                     Scalar* values) {
    const int status = function(block.begin.data(), block.extent.data(),
                                reinterpret_cast<double*>(values), context);
    if (status != 0) throw InputError(fmt::format("it returned {}", status));
  };
  return Callback<Scalar>{fill, given.shape, row_major};
}

InputTensor tensor_of(const tercet_job::Given& given) {
  if ((given.flags & TERCET_INT) != 0) {
    return Array<int>{static_cast<const int*>(given.data), given.shape, given.strides};
  }
  return (given.flags & TERCET_COMPLEX) != 0 ? typed_tensor<std::complex<double>>(given)
                                             : typed_tensor<double>(given);
}

void check_flags(Tensor tensor, const tercet_job::Given& given) {
  int known = TERCET_COMPLEX | TERCET_ROW_MAJOR;
  if (role_of(tensor) == Tensor::vertex) known |= TERCET_HALF_GRID;
  if (declares_spin_orbitals(tensor)) known |= TERCET_SPIN_ORBITALS;
  if (is_about_labels(tensor) && given.fill == nullptr) known |= TERCET_INT;
  if ((given.flags & ~known) != 0) {
    throw InputError(
        fmt::format("{} does not take the flags {}", tensor_name(tensor), given.flags));
  }
  if ((given.flags & TERCET_ROW_MAJOR) != 0 && is_packed(tensor, given.shape)) {
    throw InputError(tensor_name(tensor) +
                     " has TERCET_ROW_MAJOR, but packed blocks are column-major");
  }
}

Input input_of(const tercet_job& job) {
  Input input;
  std::set<bool> grids;
  for (const auto& [name, given] : job.tensors) {
    const Tensor tensor = tensor_called(name);
    check_flags(tensor, given);
    input[name] = tensor_of(given);
    input.spin_orbitals |= (given.flags & TERCET_SPIN_ORBITALS) != 0;
    if (role_of(tensor) == Tensor::vertex) grids.insert((given.flags & TERCET_HALF_GRID) != 0);
  }
  if (grids.size() > 1) throw InputError("vertex_a and vertex_b differ in TERCET_HALF_GRID");
  input.outputs = job.outputs;
  input.half_grid = grids.contains(true);
  for (const auto& [key, value] : job.record) set_recorded(input.calculation, key, value);
  return input;
}

Options options_of(const tercet_job& job) {
  Options options;
  for (const auto& [name, value] : job.options) set_named_option(options, name, value);
  return options;
}

/// Sends the engine's hooks to the job's one observer.
Observer observer_of(tercet_job& job) {
  if (job.observer == nullptr) return {};
  const auto notify = [&job, stop = std::make_shared<bool>(false)](tercet_event event) {
    if (job.observer(&job, event, job.observer_context) != 0) *stop = true;
    return *stop;
  };
  const auto of_plan = [&job, notify](tercet_event event, const Report& plan) {
    job.report = plan;
    notify(event);
  };
  const auto of_news = [&job, notify](tercet_event event, const auto& news) {
    job.news = numbers_of(news);
    notify(event);
    job.news.clear();
  };
  return {.on_plan = std::bind_front(of_plan, TERCET_PLAN),
          .on_progress = std::bind_front(of_news, TERCET_PROGRESS),
          .on_warning =
              [&job, notify](const std::string& warning) {
                job.message = warning;
                notify(TERCET_WARNING);
                job.message.clear();
              },
          .should_stop = [notify] { return notify(TERCET_POLL); },
          .on_ccsd_plan = std::bind_front(of_plan, TERCET_CCSD_PLAN),
          .on_iteration = std::bind_front(of_news, TERCET_ITERATION),
          .on_lambda_iteration = std::bind_front(of_news, TERCET_LAMBDA_ITERATION)};
}

MPI_Comm communicator_of(const tercet_job& job) {
  if (!job.fortran_comm) return job.comm;
  require_running_mpi();
  return MPI_Comm_f2c(*job.fortran_comm);
}

}  // namespace

Report run_job(tercet_job& job) {
  Input input;
  Options options;
  std::exception_ptr mistake = job.lost_setting;
  try {
    options = options_of(job);
    input = input_of(job);
  } catch (...) {
    mistake = std::current_exception();
  }
  return call_engine(input, options, communicator_of(job), observer_of(job), job.context.get(),
                     mistake);
}

void export_job(tercet_job& job, const std::string& folder) {
  if (job.lost_setting) std::rethrow_exception(job.lost_setting);
  if (folder.empty()) throw InputError("the folder has no name");
  export_input(input_of(job), options_of(job), observer_of(job), folder);
}

void set_fit(tercet_job& job, tercet_fill fill, void* context, Index naux, Index functions) {
  job.fit.reset();
  if (fill == nullptr) return;
  job.fit.emplace(naux, functions, [=](const Box& rows, double* values) {
    if (const int status = fill(rows.begin.data(), rows.extent.data(), values, context);
        status != 0)
      throw InputError(fmt::format("the callback for the fit failed: it returned {}", status));
  });
}

void cut_vertex(tercet_job& job, const std::string& name, const double* coefficients,
                Index orbitals) {
  if (job.lost_setting) std::rethrow_exception(job.lost_setting);
  if (role_of(tensor_called(name)) != Tensor::vertex) throw InputError(name + " is no vertex");
  if (!job.fit) throw InputError("the job has no fit to cut a vertex from; call tercet_set_fit");
  const Options options = options_of(job);
  validate(options);
  job.tensors.erase(name);
  Context::serve(job.context.get(), MPI_COMM_NULL, 0, [&](Context& context, Communicator& alone) {
    context.begin(options, alone, [](const std::string& /*the run repeats it*/) {});
    Buffer vertex = job.fit->cut(context, coefficients, orbitals);
    context.finish();
    job.tensors[name] = {.data = vertex.get(),
                         .shape = {job.fit->length(), orbitals, orbitals},
                         .strides = {},
                         .own = std::move(vertex)};
  });
}

}  // namespace tercet
