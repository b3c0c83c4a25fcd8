#include <algorithm>
#include <limits>
#include <new>

#include "api/job.hpp"
#include "device/device.hpp"
#include "schema/options.hpp"
#include "schema/report.hpp"
#include "schema/tables.hpp"
#include "tercet/tercet.h"

namespace {

/// Runs a setter's body. If memory runs out in it, the job's runs say so.
template <class Change>
void take_note(tercet_job* job, const Change& change) noexcept {
  if (job == nullptr) return;
  try {
    change();
  } catch (...) {
    job->lost_setting = std::current_exception();
  }
}

std::string name_or_empty(const char* name) { return name == nullptr ? "" : name; }

void set_text(std::map<std::string, std::string>& texts, const char* name, const char* value) {
  if (value == nullptr) {
    texts.erase(name_or_empty(name));
  } else {
    texts[name_or_empty(name)] = value;
  }
}

/// Empty where the count cannot be right, which the run then refuses.
tercet::Shape shape_from(const int64_t* numbers, int count) {
  if (numbers == nullptr || count < 0 || count > 4) return {};
  return {numbers, numbers + count};
}

tercet_status fail(tercet_job& job, tercet_status status, const char* message) noexcept {
  job.report.reset();
  try {
    job.message = message;
  } catch (const std::bad_alloc&) {
    job.message.clear();
  }
  return status;
}

/// The one place where exceptions become status codes. Call it from a catch block.
tercet_status translate_exception(tercet_job& job) noexcept {
  try {
    throw;
  } catch (const tercet::InputError& error) {
    return fail(job, TERCET_INPUT_ERROR, error.what());
  } catch (const tercet::MemoryError& error) {
    return fail(job, TERCET_MEMORY_ERROR, error.what());
  } catch (const tercet::DeviceError& error) {
    return fail(job, TERCET_DEVICE_ERROR, error.what());
  } catch (const tercet::CommunicationError& error) {
    return fail(job, TERCET_COMMUNICATION_ERROR, error.what());
  } catch (const std::exception& error) {
    return fail(job, TERCET_OTHER_ERROR, error.what());
  } catch (...) {
    return fail(job, TERCET_OTHER_ERROR, "a callback has thrown an exception of unknown type");
  }
}

template <class Action>
tercet_status status_of(tercet_job* job, const Action& action) noexcept {
  if (job == nullptr) return TERCET_INPUT_ERROR;
  job->message.clear();
  try {
    action();
    return TERCET_OK;
  } catch (...) {
    return translate_exception(*job);
  }
}

const char* name_at(const auto& specs, int n) {
  return n >= 0 && n < std::ssize(specs) ? specs[static_cast<std::size_t>(n)].name : nullptr;
}

}  // namespace

tercet_job* tercet_create() { return new (std::nothrow) tercet_job; }

void tercet_destroy(tercet_job* job) { delete job; }

void tercet_set_array(tercet_job* job, const char* tensor, const void* data, int dimensions,
                      const int64_t* shape, const int64_t* strides, int flags) {
  take_note(job, [&] {
    const tercet::Shape lengths = shape_from(shape, dimensions);
    if (data == nullptr && std::ranges::count(lengths, 0) == 0) {
      job->tensors.erase(name_or_empty(tensor));
      return;
    }
    job->tensors[name_or_empty(tensor)] = {
        .data = data, .shape = lengths, .strides = shape_from(strides, dimensions), .flags = flags};
  });
}

void tercet_set_callback(tercet_job* job, const char* tensor, tercet_fill fill, void* context,
                         int dimensions, const int64_t* shape, int flags) {
  take_note(job, [&] {
    if (fill == nullptr) {
      job->tensors.erase(name_or_empty(tensor));
      return;
    }
    job->tensors[name_or_empty(tensor)] = {.fill = fill,
                                           .context = context,
                                           .shape = shape_from(shape, dimensions),
                                           .strides = {},
                                           .flags = flags};
  });
}

void tercet_set_output(tercet_job* job, const char* tensor, double* data, int64_t doubles) {
  take_note(job, [&] {
    job->outputs.erase(name_or_empty(tensor));
    if (data != nullptr) job->outputs[name_or_empty(tensor)] = {data, doubles};
  });
}

void tercet_set_option(tercet_job* job, const char* name, const char* value) {
  take_note(job, [&] { set_text(job->options, name, value); });
}

void tercet_set_record(tercet_job* job, const char* key, const char* value) {
  take_note(job, [&] { set_text(job->record, key, value); });
}

void tercet_set_observer(tercet_job* job, tercet_observer observer, void* context) {
  take_note(job, [&] {
    job->observer = observer;
    job->observer_context = context;
  });
}

void tercet_set_communicator(tercet_job* job, MPI_Comm comm) {
  take_note(job, [&] {
    job->comm = comm;
    job->fortran_comm.reset();
  });
}

void tercet_set_fortran_communicator(tercet_job* job, MPI_Fint comm) {
  take_note(job, [&] { job->fortran_comm = comm; });
}

void tercet_share_context(tercet_job* job, tercet_job* holder) {
  take_note(job, [&] {
    if (holder != nullptr && !holder->context) holder->context = tercet::make_context();
    job->context = holder != nullptr ? holder->context : nullptr;
  });
}

tercet_status tercet_run(tercet_job* job) {
  if (job == nullptr) return TERCET_INPUT_ERROR;
  job->report.reset();
  job->news.clear();
  job->message.clear();
  try {
    if (job->report.emplace(tercet::run_job(*job)).complete) return TERCET_OK;
    job->message = tercet::has_not_converged(*job->report) ? job->report->warnings.back()
                                                           : "the run was stopped before its end";
    return TERCET_INCOMPLETE;
  } catch (...) {
    return translate_exception(*job);
  }
}

tercet_status tercet_write_folder(tercet_job* job, const char* folder) {
  return status_of(job, [&] { tercet::export_job(*job, name_or_empty(folder)); });
}

void tercet_set_fit(tercet_job* job, tercet_fill fill, void* context, int64_t naux,
                    int64_t functions) {
  take_note(job, [&] { tercet::set_fit(*job, fill, context, naux, functions); });
}

tercet_status tercet_cut_vertex(tercet_job* job, const char* tensor, const double* coefficients,
                                int64_t orbitals) {
  return status_of(
      job, [&] { tercet::cut_vertex(*job, name_or_empty(tensor), coefficients, orbitals); });
}

double tercet_number(const tercet_job* job, const char* name) {
  std::optional<double> number;
  if (job != nullptr && name != nullptr) {
    if (job->news.contains(name)) number = job->news.at(name);
    if (!number && job->report) number = tercet::named_number(*job->report, name);
  }
  return number.value_or(std::numeric_limits<double>::quiet_NaN());
}

const char* tercet_text(const tercet_job* job, const char* name) {
  if (job == nullptr || name == nullptr || !job->report) return nullptr;
  return tercet::named_text(*job->report, name);
}

const char* tercet_message(const tercet_job* job) {
  return job == nullptr ? "the job is NULL" : job->message.c_str();
}

const char* tercet_option_name(int n) { return name_at(tercet::option_specs(), n); }

const char* tercet_result_name(int n) { return name_at(tercet::result_specs(), n); }

const char* tercet_table(const char* table, int row, const char* column) {
  return table == nullptr || column == nullptr ? nullptr : tercet::table_entry(table, row, column);
}

const char* tercet_version() { return TERCET_VERSION; }

int tercet_has_cuda() { return tercet::built_with_cuda() ? 1 : 0; }
