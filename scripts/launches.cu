// For scripts/sanitize: named in CUDA_INJECTION64_PATH, this prints each kernel that a program launches, once.

#include <cupti.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <set>
#include <string>

namespace {

void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 1 << 22;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI print(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
  static auto* seen = new std::set<std::string>;  // it must outlive the flush at exit
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS;) {
    if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) continue;
    const char* name = reinterpret_cast<const CUpti_ActivityKernel9*>(record)->name;
    if (seen->insert(name).second) std::fprintf(stderr, "\nlaunched %s\n", name);
  }
  std::free(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {
  std::atexit([] { cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED); });
  return cuptiActivityRegisterCallbacks(lend, print) == CUPTI_SUCCESS &&
         cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) == CUPTI_SUCCESS;
}
