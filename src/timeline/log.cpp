#include "timeline/log.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cereal/archives/binary.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <cstring>

#include "support/numbers.h"

namespace gridlock::timeline {
namespace {

constexpr size_t kGrowth = size_t{256} << 10;

struct Header {
  uint64_t bytes = 0;  // of whole events, which follow
  bool is_full = false;
};

Header header_of(std::string_view file) {
  Header header;
  if (file.size() >= sizeof header) std::memcpy(&header, file.data(), sizeof header);
  return header;
}

template <class Plain>
  requires std::is_trivially_copyable_v<Plain>
auto bytes_of(Plain& value) {
  return cereal::binary_data(&value, sizeof value);
}

void serialize_line(auto& archive, SourceLine& where) { archive(where.file, where.line, where.column, where.ptx); }

}  // namespace

void serialize(auto& archive, Process& process) { archive(process.program, process.id); }
void serialize(auto& archive, Caller& caller) { archive(caller.thread, caller.call); }
void serialize(auto& archive, Stream& stream) { archive(stream.id, stream.device, stream.tenant, stream.kind); }
void serialize(auto& archive, Mark& mark) { archive(mark.stream, mark.count); }
void serialize(auto& archive, Fenced& fenced) { archive(fenced.tenant); }
void serialize(auto& archive, Waited& waited) { archive(waited.caller, waited.mark, waited.stream, waited.tenant); }
void serialize(auto& archive, Arrived& arrived) { archive(arrived.serial); }
void serialize(auto& archive, Placed& placed) { archive(placed.serial, placed.sms); }
void serialize(auto& archive, Ordered& ordered) { archive(ordered.serial, ordered.blocks); }
void serialize(auto& archive, Ended& ended) {
  archive(ended.serial, ended.first, ended.blocks, ended.work, ended.ticks);
}
void serialize(auto& archive, Finished& finished) { archive(finished.serial); }
void serialize(auto& archive, Stood::BlockedCall& call) { archive(call.caller, call.waits_for); }
void serialize(auto& archive, Stood& stood) { archive(stood.crowds, stood.calls); }
void serialize(auto& archive, Hung& hung) { archive(hung.cause, hung.kernel, hung.awaited); }

void serialize(auto& archive, Shape& shape) {
  archive(shape.kernel, bytes_of(shape.grid), bytes_of(shape.block), bytes_of(shape.needs), shape.cluster_blocks,
          shape.priority, shape.cooperative, shape.order_matters);
}

void serialize(auto& archive, Call& call) {
  archive(call.name, call.place);
  serialize_line(archive, call.where);
}

void serialize(auto& archive, Issued& issued) {
  archive(issued.serial, issued.work, issued.caller, issued.stream, issued.shape, issued.bytes, issued.after);
}

void serialize(auto& archive, Stood::Crowd& crowd) {
  archive(crowd.serial, crowd.needs, crowd.sms, crowd.blocks, crowd.label.text);
  serialize_line(archive, crowd.label.where);
}

LogWriter::LogWriter(std::filesystem::path file, size_t most_bytes) : file_(std::move(file)), most_bytes_(most_bytes) {
  const Descriptor opened(open(file_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!opened || !reserve(sizeof(Header))) return;
  void* mapping = mmap(nullptr, most_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, opened.number(), 0);
  if (mapping != MAP_FAILED) mapping_ = static_cast<char*>(mapping);
}

LogWriter::~LogWriter() {
  if (mapping_ != nullptr) munmap(mapping_, most_bytes_);
}

// A write to a page that the disk has no room for would kill the program.
bool LogWriter::reserve(size_t bytes) {
  if (bytes > most_bytes_) return false;
  if (bytes <= reserved_) return true;
  const size_t wanted = round_up(bytes, kGrowth);
  const Descriptor opened(open(file_.c_str(), O_RDWR | O_CLOEXEC));
  if (posix_fallocate(opened.number(), static_cast<off_t>(reserved_), static_cast<off_t>(wanted - reserved_)) != 0)
    return false;
  reserved_ = wanted;
  return true;
}

bool LogWriter::append(const Event& event) {
  auto* header = reinterpret_cast<Header*>(mapping_);
  if (header == nullptr || header->is_full) return false;
  encoded_.seekp(0);
  cereal::BinaryOutputArchive{encoded_}(event);
  const auto size = static_cast<size_t>(encoded_.tellp());
  const size_t start = sizeof(Header) + header->bytes;
  header->is_full = !reserve(start + size);
  if (header->is_full) return false;
  std::memcpy(mapping_ + start, encoded_.view().data(), size);
  std::atomic_ref(header->bytes).store(header->bytes + size, std::memory_order_release);
  return true;
}

void LogWriter::cut_short() {
  if (mapping_ != nullptr) reinterpret_cast<Header*>(mapping_)->is_full = true;
}

void Log::for_each(const std::function<void(Event&)>& visit) const {
  const uint64_t bytes = header_of(file_.bytes()).bytes;
  if (bytes == 0) return;
  std::istringstream events(std::string(file_.bytes().substr(sizeof(Header), bytes)));
  cereal::BinaryInputArchive archive(events);
  for (Event event; events.peek() != EOF; visit(event)) archive(event);
}

bool Log::is_cut_short() const { return header_of(file_.bytes()).is_full; }

}  // namespace gridlock::timeline
