#include <nvtx3/nvToolsExt.h>

#include "trace/range.hpp"

namespace tercet::trace {
namespace {

nvtxDomainHandle_t domain() {
  static auto* const handle = nvtxDomainCreateA("tercet");
  return handle;
}

}  // namespace

Range::Range(const char* name) {
  nvtxEventAttributes_t event{};
  event.version = NVTX_VERSION;
  event.size = NVTX_EVENT_ATTRIB_STRUCT_SIZE;
  event.messageType = NVTX_MESSAGE_TYPE_ASCII;
  event.message.ascii = name;
  nvtxDomainRangePushEx(domain(), &event);
}

Range::~Range() { nvtxDomainRangePop(domain()); }

}  // namespace tercet::trace
