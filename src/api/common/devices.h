// What a device says about itself, its peers, and the settings of a context on it.
#pragma once

#include <span>
#include <string_view>

#include "api/call.h"

namespace gridlock::api {

int attribute_of(const gpu::Gpu& gpu, unsigned device, int number);
cudaDeviceProp properties_of(const gpu::Gpu& gpu, unsigned device);
// Truncates, and always ends the text.
void copy_text(std::string_view text, std::span<char> into);

bool can_reach(Call& call, int from, int owner);
void enable_peer_access(Call& call, int peer, unsigned flags);
void disable_peer_access(Call& call, int peer);

// Runs `action` on a tenant's state, under the lock that guards it.
auto with_state(Call& call, device::TenantId tenant, auto action) {
  const engine::Lock lock = call.context.lock();
  return action(call.context.tenant(tenant).state);
}

unsigned flags_of(Call& call, device::TenantId tenant);
void set_flags(Call& call, device::TenantId tenant, unsigned flags);

// What the context has been given so far. Needs the engine's lock.
device::Marks work_in(Call& call, const CudaContext& context);
void synchronize(Call& call, const CudaContext& context);

}  // namespace gridlock::api
