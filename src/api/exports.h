#pragma once

// Set by the _ptsz and _ptds entry points, which then jump to the plain ones. The call clears it.
extern "C" __attribute__((tls_model("initial-exec"))) thread_local constinit bool gridlock_per_thread_stream;

namespace gridlock::api {

// Journals the call as `unsupported`, and returns its error code.
int unsupported_call(const char* name, const void* site);

}  // namespace gridlock::api
