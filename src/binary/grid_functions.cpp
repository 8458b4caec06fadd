#include "binary/grid_functions.h"

namespace gridlock::binary {

bool calls_grid_functions(std::string_view ptx) {
  return ptx.find("cudaCGGetIntrinsicHandle") != std::string_view::npos;
}

// The handle is the launch's workspace, whose second word is the barrier. Each block adds one to it, and block 0 the
// rest of 2^31, so its top bit flips when all have arrived.
std::string_view grid_functions() {
  return R"(.version 7.0
.target sm_75
.address_size 64

.weak .func (.param .b64 workspace) cudaCGGetIntrinsicHandle(.param .b32 scope) {
  .reg .b32 %high, %low;
  .reg .b64 %workspace;
  mov.u32 %high, %envreg1;
  mov.u32 %low, %envreg2;
  mov.b64 %workspace, {%low, %high};
  st.param.b64 [workspace], %workspace;
  ret;
}

.weak .func (.param .b32 status) cudaCGSynchronize(.param .b64 workspace, .param .b32 flags) {
  .reg .b32 %x, %y, %z, %share, %before, %now;
  .reg .b64 %workspace;
  .reg .pred %p;
  ld.param.b64 %workspace, [workspace];
  setp.eq.b64 %p, %workspace, 0;
  @%p trap;
  barrier.sync 0;
  mov.u32 %x, %tid.x;
  mov.u32 %y, %tid.y;
  mov.u32 %z, %tid.z;
  lop3.b32 %x, %x, %y, %z, 0xFE;
  setp.ne.u32 %p, %x, 0;
  @%p bra done;
  mov.u32 %x, %nctaid.x;
  mov.u32 %y, %nctaid.y;
  mov.u32 %z, %nctaid.z;
  mul.lo.u32 %share, %x, %y;
  mul.lo.u32 %share, %share, %z;
  sub.u32 %share, 0x80000001, %share;
  mov.u32 %x, %ctaid.x;
  mov.u32 %y, %ctaid.y;
  mov.u32 %z, %ctaid.z;
  lop3.b32 %x, %x, %y, %z, 0xFE;
  setp.eq.u32 %p, %x, 0;
  selp.u32 %share, %share, 1, %p;
  atom.add.release.gpu.u32 %before, [%workspace+4], %share;
poll:
  ld.acquire.gpu.u32 %now, [%workspace+4];
  xor.b32 %now, %now, %before;
  setp.ge.s32 %p, %now, 0;
  @%p bra poll;
done:
  barrier.sync 0;
  st.param.b32 [status], 0;
  ret;
}
)";
}

}  // namespace gridlock::binary
