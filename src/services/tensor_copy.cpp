// Copies between a box of a tensor in global memory and its dense, perhaps swizzled, image in shared memory.
#include <cstring>

#include "services/bulk_copy.h"
#include "services/family.h"
#include "services/tensor_box.h"

namespace gridlock::services {
namespace {

using abi::Atomic;
using abi::TensorElement;
using abi::WarpCall;

// Repeated, these two bytes are a NaN of every float type.
void fill_with_nan(std::span<std::byte> image) {
  for (size_t offset = 0; offset < image.size(); ++offset) image[offset] = std::byte(offset % 2 == 0 ? 0xf7 : 0x7f);
}

// To nearest even, leaving infinities and NaNs as they are.
void round_to_tf32(std::span<std::byte> floats) {
  for (size_t offset = 0; offset < floats.size(); offset += sizeof(uint32_t)) {
    uint32_t bits = 0;
    std::memcpy(&bits, &floats[offset], sizeof bits);
    if ((bits >> 23 & 0xff) != 0xff) bits = (bits + 0xfff + (bits >> 13 & 1)) & ~0x1fffU;
    std::memcpy(&floats[offset], &bits, sizeof bits);
  }
}

void load_box(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Box box(call, lane);
    std::vector<std::byte> image = bulk_buffer(call, lane, box.image_bytes(), kPieceBytes);
    if (box.map().fills_with_nan != 0) fill_with_nan(image);
    box.for_each_stretch(image, [&](uint64_t address, std::span<std::byte> stretch) {
      call.read(lane, {}, address, stretch, box.element_bytes());
      if (box.map().element >= TensorElement::kTf32) round_to_tf32(stretch);
    });
    if (box.has_gaps()) {
      deliver(call, lane, image.size(), [&](uint64_t to) {
        box.for_each_piece(image, to, [&](auto... piece) { call.write(lane, {}, piece...); });
      });
    } else {
      box.swizzle(image, call.values[0][lane]);
      deliver(call, lane, image, kImageAlignment);
    }
  }
}

// The instruction names the operation as if on unsigned numbers, since only the map knows the type.
Atomic for_element(Atomic operation, TensorElement element) {
  using enum TensorElement;
  const auto choose = [&](Atomic on_signed, Atomic on_float, Atomic on_bfloat) {
    if (element == kS32 || element == kS64) return on_signed;
    return element == kBf16 ? on_bfloat : element >= kF16 ? on_float : operation;
  };
  if (operation == Atomic::kAdd) return choose(Atomic::kAdd, Atomic::kFloatAdd, Atomic::kBfloatAdd);
  if (operation == Atomic::kMinUnsigned) return choose(Atomic::kMinSigned, Atomic::kFloatMin, Atomic::kBfloatMin);
  if (operation == Atomic::kMaxUnsigned) return choose(Atomic::kMaxSigned, Atomic::kFloatMax, Atomic::kBfloatMax);
  return operation;
}

void store_box(WarpCall& call) {
  for (const unsigned lane : EachLane{call.lanes}) {
    const Box box(call, lane);
    std::vector<std::byte> image = bulk_buffer(call, lane, box.image_bytes(), kPieceBytes);
    if (box.has_gaps()) {
      box.for_each_piece(image, call.values[0][lane], [&](auto... piece) { call.read(lane, {}, piece...); });
    } else {
      call.read(lane, {}, call.values[0][lane], image, kImageAlignment);
      box.swizzle(image, call.values[0][lane]);
    }
    auto form = abi::from_variant<abi::BulkCopy>(call.variant);
    form.reduction = for_element(form.reduction, box.map().element);
    form.element_bytes = box.element_bytes();
    if (form.reduction != Atomic::kExchange && form.element_bytes == 1) {
      call.fault(lane, abi::Fault::kIllegalInstruction, "reduces into a tensor of bytes");
    }
    box.for_each_stretch(image, [&](uint64_t address, std::span<std::byte> stretch) {
      write_or_reduce(call, lane, form, address, stretch, box.element_bytes());
    });
  }
}

constexpr NamedService kServices[] = {{"copy.from_tensor", load_box}, {"copy.to_tensor", store_box}};

}  // namespace

Family tensor_copy_services() { return kServices; }

}  // namespace gridlock::services
