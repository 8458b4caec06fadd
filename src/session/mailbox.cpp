#include "session/mailbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <system_error>

#include "support/numbers.h"

namespace gridlock::session {
namespace {

constexpr uint32_t kCapacity = 256 << 20;  // only the pages in use cost memory
constexpr uint32_t kAlignment = 64;        // a cache line, so that no two processes' counters share one

[[noreturn]] void fail() { throw std::system_error(errno, std::generic_category(), "cannot map the journal"); }

// The inode tells the mailbox from what a later process with the supervisor's id has open under the same number.
std::string address_of(std::string_view path) {
  struct stat status{};
  return stat(std::string(path).c_str(), &status) == 0 && status.st_size == kCapacity
             ? fmt::format("{}#{}", path, status.st_ino)
             : "";
}

}  // namespace

struct Mailbox::Header {
  pid_t supervisor = getpid();
  std::atomic<uint32_t> used = kAlignment;
  std::atomic<uint32_t> newest = 0;     // the offset of the last record not yet taken; 0: none
  std::atomic<uint32_t> questions = 0;  // a futex
};

// Followed by the body.
struct Mailbox::Record {
  report::LaunchCounter counter;
  uint32_t previous;
  uint32_t size;
  Topic topic;
  pid_t sender;
};

Mailbox::Mailbox(const Descriptor& file)
    : header_(static_cast<Header*>(mmap(nullptr, kCapacity, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0))) {
  if (header_ == MAP_FAILED) fail();
  madvise(header_, kCapacity, MADV_DONTDUMP);
}

Mailbox::~Mailbox() { munmap(header_, kCapacity); }

std::unique_ptr<Mailbox> Mailbox::create() {
  Descriptor file = memory_file();
  if (ftruncate(file.number(), kCapacity) != 0) fail();
  std::unique_ptr<Mailbox> mailbox(new Mailbox(file));
  new (mailbox->header_) Header;
  mailbox->file_ = std::move(file);
  return mailbox;
}

std::unique_ptr<Mailbox> Mailbox::open(std::string_view address) {
  const std::string path(address.substr(0, address.find('#')));
  if (path.empty() || address_of(path) != address) return nullptr;
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  return std::unique_ptr<Mailbox>(file ? new Mailbox(file) : nullptr);
}

std::string Mailbox::address() const { return address_of(file_.path()); }

Mailbox::Record& Mailbox::record_at(uint32_t offset) const {
  return *reinterpret_cast<Record*>(reinterpret_cast<char*>(header_) + offset);
}

report::LaunchCounter* Mailbox::post(Topic topic, std::string_view body) {
  const size_t size = round_up(sizeof(Record) + body.size(), kAlignment);
  const size_t limit = topic == Topic::kFinding || topic == Topic::kEnded ? kCapacity : kCapacity / 2;
  uint32_t offset = header_->used;
  do {
    if (offset + size > limit) return nullptr;
  } while (!header_->used.compare_exchange_weak(offset, offset + size));

  Record* record = new (&record_at(offset)) Record{0, 0, static_cast<uint32_t>(body.size()), topic, getpid()};
  std::ranges::copy(body, reinterpret_cast<char*>(record + 1));
  uint32_t previous = header_->newest;
  do {
    record->previous = previous;
  } while (!header_->newest.compare_exchange_weak(previous, offset));

  if (topic != Topic::kLaunch && topic != Topic::kListening && topic != Topic::kEvent)
    kill(header_->supervisor, kDoorbell);
  return &record->counter;
}

std::vector<Mailbox::Message> Mailbox::take() {
  std::vector<Message> messages;
  // A stray write of the program's may have hit the list, so follow it only while it makes sense.
  uint32_t offset = header_->newest.exchange(0);
  while (offset != 0 && offset < kCapacity && offset % kAlignment == 0 && messages.size() < kCapacity / kAlignment) {
    const Record& record = record_at(offset);
    const size_t size = std::min<size_t>(record.size, kCapacity - offset - sizeof(Record));
    messages.push_back(
        {record.topic, record.sender, {reinterpret_cast<const char*>(&record + 1), size}, &record.counter});
    offset = record.previous;
  }
  std::ranges::reverse(messages);
  return messages;
}

void Mailbox::ask() {
  ++header_->questions;
  syscall(SYS_futex, &header_->questions, FUTEX_WAKE, INT_MAX);
}

uint32_t Mailbox::questions() const { return header_->questions; }

uint32_t Mailbox::await_question(uint32_t seen) const {
  while (questions() == seen) syscall(SYS_futex, &header_->questions, FUTEX_WAIT, seen, nullptr);
  return questions();
}

}  // namespace gridlock::session
