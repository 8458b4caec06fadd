#pragma once

#include "memory/address_space.h"
#include "report/sink.h"

namespace gridlock::api {

// From now on, a fault on a device address is the finding `host-access`. Every fault then goes on to the program.
void report_host_accesses(const memory::AddressSpace& memory, report::Sink& sink);
// Does so again, if the program has installed a handler of its own since.
void wrap_fault_handler();

}  // namespace gridlock::api
