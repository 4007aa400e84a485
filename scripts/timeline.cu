// For scripts/timeline: named in CUDA_INJECTION64_PATH, this adds up the time of each kernel that a program launches.

#include <cupti.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <utility>
#include <vector>

namespace {

struct Row {
  double busy = 0, idle_before = 0;  // in seconds
  long calls = 0;
};

struct Timeline {
  const char* every = std::getenv("TIMELINE_EVERY");
  const double table_seconds = every != nullptr ? std::atof(every) : HUGE_VAL;
  std::map<std::string, Row> rows;
  Row total;
  std::uint64_t last_end = 0;
  std::map<std::uint32_t, std::uint64_t> ends;  // by stream

  void add(const char* name, std::uint32_t stream, std::uint64_t start, std::uint64_t end) {
    start = std::min(std::max(start, std::exchange(ends[stream], end)), end);  // a kernel may start early, and wait
    const double idle = last_end > 0 && start > last_end ? 1e-9 * double(start - last_end) : 0;
    for (Row* row : {&rows[name], &total})
      *row = {row->busy + 1e-9 * double(end - start), row->idle_before + idle, row->calls + 1};
    last_end = std::max(last_end, end);
    if (total.busy + total.idle_before > table_seconds) print();
  }

  void print() {
    std::vector<std::pair<std::string, Row>> sorted(rows.begin(), rows.end());
    sorted.emplace_back("(all)", total);
    std::sort(sorted.begin(), sorted.end(), [](const auto& a, const auto& b) {
      return a.second.busy + a.second.idle_before > b.second.busy + b.second.idle_before;
    });
    std::fprintf(stderr, "\n%18s %9s %8s\n", "busy, s", "idle, s", "calls");
    for (const auto& [name, row] : sorted)
      std::fprintf(stderr, "timeline %9.4f %9.4f %8ld %s\n", row.busy, row.idle_before, row.calls, name.c_str());
    rows.clear();
    total = {};
  }
};

Timeline& timeline = *new Timeline;  // it must outlive the flush at exit

void CUPTIAPI lend(std::uint8_t** buffer, std::size_t* bytes, std::size_t* most_records) {
  *bytes = 1 << 22;
  *buffer = static_cast<std::uint8_t*>(std::malloc(*bytes));
  *most_records = 0;
}

void CUPTIAPI take(CUcontext, std::uint32_t, std::uint8_t* buffer, std::size_t, std::size_t bytes) {
  for (CUpti_Activity* record = nullptr; cuptiActivityGetNextRecord(buffer, bytes, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
      const auto& kernel = *reinterpret_cast<const CUpti_ActivityKernel9*>(record);
      timeline.add(kernel.name, kernel.streamId, kernel.start, kernel.end);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
      const auto& copy = *reinterpret_cast<const CUpti_ActivityMemcpy5*>(record);
      timeline.add(copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_HTOD   ? "(copy to the card)"
                   : copy.copyKind == CUPTI_ACTIVITY_MEMCPY_KIND_DTOH ? "(copy to the host)"
                                                                      : "(copy on the card)",
                   copy.streamId, copy.start, copy.end);
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
      const auto& fill = *reinterpret_cast<const CUpti_ActivityMemset4*>(record);
      timeline.add("(clear)", fill.streamId, fill.start, fill.end);
    }
  }
  std::free(buffer);
}

}  // namespace

extern "C" int InitializeInjection() {
  std::atexit([] {
    cuptiActivityFlushAll(CUPTI_ACTIVITY_FLAG_FLUSH_FORCED);
    timeline.print();
  });
  bool ready = cuptiActivityRegisterCallbacks(lend, take) == CUPTI_SUCCESS;
  for (const auto kind :
       {CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMSET})
    ready = ready && cuptiActivityEnable(kind) == CUPTI_SUCCESS;
  return ready;
}
