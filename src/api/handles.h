#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "device/failure.h"

namespace gridlock::api {

// Never repeats, so that a stale handle, or one of another kind, is always recognised.
inline uintptr_t fresh_handle() {
  static std::atomic<uintptr_t> next = 0x1000;
  return next += 0x10;
}

// The objects that the program holds opaque handles to.
template <class Handle, class Object, device::Refusal kUnknown = device::Refusal::kInvalidHandle>
class Handles {
 public:
  Handle add(std::shared_ptr<Object> object, uintptr_t number = fresh_handle()) {
    const auto handle = reinterpret_cast<Handle>(number);
    const std::lock_guard guard(mutex_);
    handles_[object.get()] = handle;
    objects_[handle] = std::move(object);
    return handle;
  }

  // The handle that the object has, or else a new one.
  Handle handle_of(const std::shared_ptr<Object>& object) {
    const std::lock_guard guard(mutex_);
    const auto known = handles_.find(object.get());
    return known != handles_.end() ? known->second : add(object);
  }

  std::shared_ptr<Object> at(Handle handle) const {
    const std::lock_guard guard(mutex_);
    const auto entry = objects_.find(handle);
    device::require(entry != objects_.end(), kUnknown);
    return entry->second;
  }

  std::shared_ptr<Object> find(auto wanted) const {
    const std::lock_guard guard(mutex_);
    for (const auto& [handle, object] : objects_) {
      if (wanted(*object)) return object;
    }
    throw device::Refused(kUnknown);
  }

  std::shared_ptr<Object> remove(Handle handle) {
    const std::lock_guard guard(mutex_);
    std::shared_ptr<Object> object = at(handle);
    handles_.erase(object.get());
    objects_.erase(handle);
    return object;
  }

  void forget(const Object& object) {
    const std::lock_guard guard(mutex_);
    if (const auto known = handles_.find(&object); known != handles_.end()) remove(known->second);
  }

  void remove_if(auto unwanted) {
    const std::lock_guard guard(mutex_);
    std::erase_if(handles_, [&](const auto& entry) { return unwanted(*entry.first); });
    std::erase_if(objects_, [&](const auto& entry) { return unwanted(*entry.second); });
  }

 private:
  mutable std::recursive_mutex mutex_;
  std::unordered_map<Handle, std::shared_ptr<Object>> objects_;
  std::unordered_map<const Object*, Handle> handles_;
};

}  // namespace gridlock::api
