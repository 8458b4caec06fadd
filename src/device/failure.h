// How a call fails. Each API maps these to its own error codes; Unsupported and InputError pass through too.
#pragma once

#include <cstdint>
#include <exception>

#include "abi/service.h"

namespace gridlock::device {

enum class Refusal : uint8_t {
  kInvalidValue,
  kInvalidDevice,
  kNoDevice,
  kNotInitialised,
  kNoContext,
  kContextDestroyed,
  kNoExecutionAffinity,
  kInvalidImage,
  kInvalidResourceType,
  kInvalidResourceConfiguration,
  kInvalidHandle,
  kInvalidKernel,
  kInvalidSymbol,
  kFileNotFound,
  kInvalidPitch,
  kInvalidDirection,
  kInvalidChannels,
  kInvalidFilter,
  kInvalidNormalisation,
  kOutOfMemory,
  kOutOfResources,
  kCooperativeLaunchTooLarge,
  kInvalidClusterSize,
  kNotOnThisGpu,
  kNotPermitted,
  kNotReady,
  kIllegalState,
  kAlreadyRegistered,
  kNotRegistered,
  kPeerAlreadyEnabled,
  kPeerNotEnabled,
  kUnsupportedLimit,
  kForked,
  kExiting,
  kCaptureUnsupported,
  kCaptureInvalidated,
  kCaptureMerge,
  kCaptureUnmatched,
  kCaptureUnjoined,
  kCaptureIsolation,
  kCaptureImplicit,
  kCapturedEvent,
  kGraphUpdateFailed,
};

// A real GPU would refuse the call too.
struct Refused : std::exception {
  explicit Refused(Refusal why) : refusal(why) {}
  [[nodiscard]] const char* what() const noexcept override { return "the CUDA call was refused"; }

  Refusal refusal;
};

// A kernel has faulted, so its tenant takes no more calls until it is reset.
struct Faulted : std::exception {
  explicit Faulted(abi::Fault how) : fault(how) {}
  [[nodiscard]] const char* what() const noexcept override { return "a kernel has faulted"; }

  abi::Fault fault;
};

inline void require(bool condition, Refusal otherwise = Refusal::kInvalidValue) {
  if (!condition) throw Refused(otherwise);
}

}  // namespace gridlock::device
