// An NVTX injection library, loaded as a profiler's would be. Each thread of each process writes
// its ranges to a file of its own in the working directory: "+DOMAIN:NAME" at a push, "-DOMAIN" at
// a pop.

#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <unistd.h>

#include <fstream>
#include <mutex>
#include <set>
#include <string>

namespace {

/// A handle is the address of a lasting copy of its text.
template <class Handle>
Handle handle_of(const char* text) {
  static std::mutex mutex;
  static auto* texts = new std::set<std::string>;
  const std::lock_guard lock(mutex);
  return reinterpret_cast<Handle>(const_cast<char*>(texts->insert(text).first->c_str()));
}

std::string text_of(const void* handle) {
  return handle == nullptr ? "" : static_cast<const char*>(handle);
}

void record(const std::string& line) {
  const std::string thread = gettid() == getpid() ? "main" : std::to_string(gettid());
  std::ofstream(std::to_string(getpid()) + "." + thread, std::ios::app) << line << '\n';
}

nvtxDomainHandle_t create_domain(const char* name) { return handle_of<nvtxDomainHandle_t>(name); }

nvtxStringHandle_t register_string(nvtxDomainHandle_t /*domain*/, const char* text) {
  return handle_of<nvtxStringHandle_t>(text);
}

int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t* event) {
  std::string name = "(neither ASCII nor registered)";
  if (event->messageType == NVTX_MESSAGE_TYPE_ASCII) name = event->message.ascii;
  if (event->messageType == NVTX_MESSAGE_TYPE_REGISTERED) name = text_of(event->message.registered);
  record("+" + text_of(domain) + ":" + name);
  return 0;
}

int pop(nvtxDomainHandle_t domain) {
  record("-" + text_of(domain));
  return 0;
}

}  // namespace

extern "C" __attribute__((visibility("default"))) int InitializeInjectionNvtx2(
    NvtxGetExportTableFunc_t get_table) {
  const auto* callbacks =
      static_cast<const NvtxExportTableCallbacks*>(get_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable slots = nullptr;
  unsigned size = 0;
  if (callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &slots, &size) == 0) return 0;

  const auto fill = [&](NvtxCallbackIdCore2 slot, auto* function) {
    *slots[slot] = reinterpret_cast<NvtxFunctionPointer>(function);
  };
  fill(NVTX_CBID_CORE2_DomainCreateA, create_domain);
  fill(NVTX_CBID_CORE2_DomainRegisterStringA, register_string);
  fill(NVTX_CBID_CORE2_DomainRangePushEx, push);
  fill(NVTX_CBID_CORE2_DomainRangePop, pop);
  return 1;
}
