#pragma once

namespace gridlock::api {

// Where the program's own code made the call that returns to `return_address`. That is the same address, unless the
// call came through a wrapper that the compiler has not inlined, such as the template cudaMalloc<T> or Thrust.
const void* users_call_site(const void* return_address);

}  // namespace gridlock::api
