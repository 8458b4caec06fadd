#include "api/errors.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <utility>

#include "api/thread_state.h"
#include "binary/symbols.h"
#include "device/failure.h"
#include "device/kernel.h"
#include "session/journal.h"

namespace gridlock::api {
namespace {

using device::Refusal;

cudaError_t code_for(Refusal refusal) {
  // clang-format off
  switch (refusal) {
    case Refusal::kInvalidValue:              return cudaErrorInvalidValue;
    case Refusal::kInvalidDevice:             return cudaErrorInvalidDevice;
    case Refusal::kNoDevice:                  return cudaErrorNoDevice;
    case Refusal::kNotInitialised:            return cudaErrorInitializationError;
    case Refusal::kNoContext:                 return cudaErrorDeviceUninitialized;
    case Refusal::kContextDestroyed:          return cudaErrorContextIsDestroyed;
    case Refusal::kNoExecutionAffinity:       return cudaErrorUnsupportedExecAffinity;
    case Refusal::kInvalidImage:              return cudaErrorInvalidKernelImage;
    case Refusal::kInvalidResourceType:       return cudaErrorInvalidResourceType;
    case Refusal::kInvalidResourceConfiguration: return cudaErrorInvalidResourceConfiguration;
    case Refusal::kInvalidHandle:             return cudaErrorInvalidResourceHandle;
    case Refusal::kInvalidKernel:             return cudaErrorInvalidDeviceFunction;
    case Refusal::kInvalidSymbol:             return cudaErrorInvalidSymbol;
    case Refusal::kFileNotFound:              return cudaErrorFileNotFound;
    case Refusal::kInvalidPitch:              return cudaErrorInvalidPitchValue;
    case Refusal::kInvalidDirection:          return cudaErrorInvalidMemcpyDirection;
    case Refusal::kInvalidChannels:           return cudaErrorInvalidChannelDescriptor;
    case Refusal::kInvalidFilter:             return cudaErrorInvalidFilterSetting;
    case Refusal::kInvalidNormalisation:      return cudaErrorInvalidNormSetting;
    case Refusal::kOutOfMemory:               return cudaErrorMemoryAllocation;
    case Refusal::kOutOfResources:            return cudaErrorLaunchOutOfResources;
    case Refusal::kCooperativeLaunchTooLarge: return cudaErrorCooperativeLaunchTooLarge;
    case Refusal::kInvalidClusterSize:        return cudaErrorInvalidClusterSize;
    case Refusal::kNotOnThisGpu:              return cudaErrorNotSupported;
    case Refusal::kNotPermitted:              return cudaErrorNotPermitted;
    case Refusal::kNotReady:                  return cudaErrorNotReady;
    case Refusal::kIllegalState:              return cudaErrorIllegalState;
    case Refusal::kAlreadyRegistered:         return cudaErrorHostMemoryAlreadyRegistered;
    case Refusal::kNotRegistered:             return cudaErrorHostMemoryNotRegistered;
    case Refusal::kPeerAlreadyEnabled:        return cudaErrorPeerAccessAlreadyEnabled;
    case Refusal::kPeerNotEnabled:            return cudaErrorPeerAccessNotEnabled;
    case Refusal::kUnsupportedLimit:          return cudaErrorUnsupportedLimit;
    case Refusal::kForked:                    return cudaErrorInitializationError;
    case Refusal::kExiting:                   return cudaErrorCudartUnloading;
    case Refusal::kCaptureUnsupported:        return cudaErrorStreamCaptureUnsupported;
    case Refusal::kCaptureInvalidated:        return cudaErrorStreamCaptureInvalidated;
    case Refusal::kCaptureMerge:              return cudaErrorStreamCaptureMerge;
    case Refusal::kCaptureUnmatched:          return cudaErrorStreamCaptureUnmatched;
    case Refusal::kCaptureUnjoined:           return cudaErrorStreamCaptureUnjoined;
    case Refusal::kCaptureIsolation:          return cudaErrorStreamCaptureIsolation;
    case Refusal::kCaptureImplicit:           return cudaErrorStreamCaptureImplicit;
    case Refusal::kCapturedEvent:             return cudaErrorCapturedEvent;
    case Refusal::kGraphUpdateFailed:         return cudaErrorGraphExecUpdateFailure;
  }
  // clang-format on
  return cudaErrorUnknown;
}

bool first_time(const std::string& message) {
  static std::mutex mutex;
  static auto& seen = *new std::set<std::string>;
  const std::lock_guard guard(mutex);
  return seen.insert(message).second;
}

void journal_unsupported(const std::string& message, const std::string& kernel = {}) {
  if (!first_time(kernel + message)) return;
  const binary::HostPlace place = binary::host_place(binary::call_stack());
  report::Finding finding{.cause = report::Cause::kUnsupported, .message = message, .kernel = kernel};
  if (!kernel.empty()) finding.facts.push_back({"kernel", kernel});
  if (place.where.file.empty()) {
    finding.facts.push_back({"needed by", fmt::format("{}, called in {}", device::current_call().name, place.text())});
  } else {
    finding.labels.push_back({place.where, "this call needs it, and fails"});
  }
  session::Journal::instance().finding(finding);
}

struct ErrorText {
  int code;
  const char* name;
  const char* description;
};

constexpr ErrorText kErrorTexts[] = {
#include "api/error_texts.inc"
};

ErrorText text_of(cudaError_t error) {
  const auto* known = std::ranges::find(kErrorTexts, error, &ErrorText::code);
  return known != std::end(kErrorTexts) ? *known
                                        : ErrorText{error, "unrecognized error code", "unrecognized error code"};
}

}  // namespace

cudaError_t to_runtime_error(const std::exception_ptr& failure) noexcept {
  try {
    std::rethrow_exception(failure);
  } catch (const device::Refused& refused) {
    return code_for(refused.refusal);
  } catch (const device::Faulted& faulted) {
    return to_runtime_error(faulted.fault);
  } catch (const std::bad_alloc&) {
    return cudaErrorMemoryAllocation;
  } catch (const device::UnusableKernel& error) {
    journal_unsupported(error.what(), error.kernel);
    return cudaErrorNoKernelImageForDevice;
  } catch (const std::exception& error) {
    journal_unsupported(error.what());
    return cudaErrorNotSupported;
  }
}

cudaError_t to_runtime_error(abi::Fault fault) {
  // clang-format off
  switch (fault) {
    case abi::Fault::kTrap:               return cudaErrorLaunchFailure;
    case abi::Fault::kAssert:             return cudaErrorAssert;
    case abi::Fault::kMisaligned:         return cudaErrorMisalignedAddress;
    case abi::Fault::kBarrierMisuse:
    case abi::Fault::kIllegalInstruction: return cudaErrorIllegalInstruction;
    case abi::Fault::kIllegalAddress:
    case abi::Fault::kStackOverflow:      return cudaErrorIllegalAddress;
  }
  // clang-format on
  return cudaErrorUnknown;
}

// The two APIs give all other errors the same numbers.
CUresult to_driver_error(cudaError_t error) {
  switch (error) {
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorInvalidSymbol:
      return CUDA_ERROR_NOT_FOUND;
    case cudaErrorInvalidPitchValue:
    case cudaErrorInvalidMemcpyDirection:
    case cudaErrorInvalidChannelDescriptor:
    case cudaErrorInvalidFilterSetting:
    case cudaErrorInvalidNormSetting:
      return CUDA_ERROR_INVALID_VALUE;
    default:
      return static_cast<CUresult>(error);
  }
}

const char* description_of(cudaError_t error) {
  const auto* known = std::ranges::find(kErrorTexts, error, &ErrorText::code);
  return known != std::end(kErrorTexts) ? known->description : nullptr;
}

cudaError_t remember(cudaError_t error) {
  if (error != cudaErrorNotReady) this_thread().last_error = error;
  return error;
}

extern "C" {

cudaError_t cudaGetLastError() { return std::exchange(this_thread().last_error, cudaSuccess); }
cudaError_t cudaPeekAtLastError() { return this_thread().last_error; }
const char* cudaGetErrorName(cudaError_t error) { return text_of(error).name; }
const char* cudaGetErrorString(cudaError_t error) { return text_of(error).description; }

}  // extern "C"
}  // namespace gridlock::api
