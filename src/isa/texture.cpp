// Textures and surfaces, through their objects.
#include "abi/texture.h"

#include "abi/service_variants.h"
#include "isa/access.h"
#include "isa/instruction.h"
#include "support/error.h"

namespace gridlock::isa {
namespace {

using abi::TexelAccess;

constexpr size_t kAxes = 3;
constexpr size_t kChannels = 4;

std::string_view geometry_of(const Operands& op) { return op.which({"1d", "2d", "3d", "a1d", "a2d", "cube", "acube"}); }

TexelAccess access_by_geometry(const Operands& op) {
  const std::string_view geometry = geometry_of(op);
  const bool cube = geometry.ends_with("cube");
  return {.dimensions = static_cast<uint8_t>(cube ? 2 : geometry[geometry.size() - 2] - '0'), .cube = cube};
}

// The operand `at` is [object] or [object, {coordinates}].
Value object_of(const Operands& op) {
  const ptx::Operand& at = op["at"].source();
  if (at.kind != ptx::Operand::Kind::kAddress) throw InputError("expected a texture or surface in brackets");
  if (at.parts.size() > 2) throw Unsupported("a texture with a separate sampler");
  if (at.parts[0].kind == ptx::Operand::Kind::kSymbol) throw Unsupported("a texture or surface reference");
  return Operand(op.context(), at.parts.data(), Type::kU64).read();
}

// Appends `count` of the vector's elements, from `first` on, and zeros for the other axes.
void append_axes(const Operands& op, Values& to, const Operand& vector, size_t first, size_t count) {
  for (size_t axis = 0; axis < kAxes; ++axis) {
    const bool given = vector.present() && axis < count;
    to.push_back(given ? vector[first + axis].read().as(Type::kB32) : op.constant(Type::kB32, 0));
  }
}

Values place_of(const Operands& op, const TexelAccess& access, Type coordinate) {
  Values operands{object_of(op)};
  const Operand vector(op.context(), &op["at"].source().parts.back(), coordinate);
  const bool layered = geometry_of(op).starts_with('a');
  operands.push_back(layered ? vector[0].as(Type::kU32).read() : op.constant(Type::kU32, 0));
  append_axes(op, operands, vector, layered ? 1 : 0, access.cube ? kAxes : access.dimensions);
  return operands;
}

void read_texture(const Operands& op, const char* service, TexelAccess access) {
  access.integer_coordinates = op.type(1) == Type::kS32;
  Values operands = place_of(op, access, op.type(1));
  const Operand offsets = op["offsets"];
  if (offsets.present() && offsets.source().kind != ptx::Operand::Kind::kVector) throw Unsupported("a depth texture");
  append_axes(op, operands, offsets, 0, access.dimensions);
  if (access.level == TexelAccess::Level::kGiven) operands.push_back(op["level"].read());
  if (access.level == TexelAccess::Level::kFromGradients) {
    if (access.cube) throw Unsupported("a cubemap read with gradients");
    for (const char* gradient : {"across", "down"}) append_axes(op, operands, op[gradient], 0, access.dimensions);
  }
  op.d.write_vector(
      op.call({service, abi::Effect::kMemory, abi::to_variant(access)}, operands, std::vector(kChannels, op.type())));
  op.p = op.constant(Type::kPred, 1);  // no texture is sparse
}

template <TexelAccess::Level kLevel>
void sample(Operands& op) {
  TexelAccess access = access_by_geometry(op);
  access.level = kLevel;
  read_texture(op, "texture.sample", access);
}

void gather(Operands& op) {
  TexelAccess access = access_by_geometry(op);
  access.channel = std::string_view("rgba").find(op.which({"r", "g", "b", "a"}));
  read_texture(op, "texture.gather", access);
}

void query(Operands& op) {
  using enum abi::TextureQuery;
  constexpr std::pair<std::string_view, abi::TextureQuery> kQueries[] = {{"width", kWidth},
                                                                         {"height", kHeight},
                                                                         {"depth", kDepth},
                                                                         {"array_size", kLayers},
                                                                         {"num_mipmap_levels", kLevels}};
  const Value level = op["level"].present() ? op["level"].read() : op.constant(Type::kB32, 0);
  for (const auto& [name, which] : kQueries) {
    if (!op.has(name)) continue;
    op.d = op.call({"texture.query", abi::Effect::kMemory, static_cast<uint64_t>(which)},
                   std::array{object_of(op), level}, std::array{Type::kB32})[0];
  }
}

TexelAccess surface_access(const Operands& op) {
  TexelAccess access = access_by_geometry(op);
  if (op.has("clamp")) access.outside = TexelAccess::Outside::kClamp;
  if (op.has("zero")) access.outside = TexelAccess::Outside::kZero;
  access.elements = vector_length(op);
  access.element_bytes = bytes(op.type());
  return access;
}

void load_surface(Operands& op) {
  const TexelAccess access = surface_access(op);
  op.d.write_vector(op.call({"surface.load", abi::Effect::kMemory, abi::to_variant(access)},
                            place_of(op, access, Type::kS32), std::vector(access.elements, op.type())));
}

void store_surface(Operands& op) {
  const TexelAccess access = surface_access(op);
  Values operands = place_of(op, access, Type::kS32);
  for (const Value element : read_elements(op, "data")) operands.push_back(element);
  op.call({"surface.store", abi::Effect::kMemory, abi::to_variant(access)}, operands);
}

#define SAMPLE "{1d,2d,3d,a1d,a2d,cube,acube}.v4.{u32,s32,f32}.{s32,f32} {d}|p, [at]"
#define SURFACE "b.{1d,2d,3d,a1d,a2d}.{v2,v4}?.{b8,b16,b32,b64}.{trap,clamp,zero}"

constexpr Instruction kInstructions[] = {
    {.syntax = "tex.base?." SAMPLE ", {offsets}:s32?", .lower = sample<TexelAccess::Level::kBase>},
    {.syntax = "tex.level." SAMPLE ", level:1, {offsets}:s32?",
     .since = 20,
     .lower = sample<TexelAccess::Level::kGiven>},
    {.syntax = "tex.grad." SAMPLE ", {across}:f32, {down}:f32, {offsets}:s32?",
     .since = 20,
     .lower = sample<TexelAccess::Level::kFromGradients>},
    {.syntax = "tld4.{r,g,b,a}.{2d,a2d,cube,acube}.v4.{u32,s32,f32}.f32 {d}|p, [at], {offsets}:s32?",
     .since = 20,
     .lower = gather},
    {.syntax = "txq.{width,height,depth,array_size,num_mipmap_levels}.b32 d, [at]", .lower = query},
    {.syntax = "txq.level.{width,height,depth}.b32 d, [at], level", .since = 30, .lower = query},
    {.syntax = "suq.{width,height,depth,array_size}.b32 d, [at]", .lower = query},
    {.syntax = "suld." SURFACE ".{ca,cg,cs,cv}? {d}, [at]", .lower = load_surface},
    {.syntax = "sust." SURFACE ".{wb,cg,cs,wt}? [at], {data}", .lower = store_surface},
};

}  // namespace

Family texture_instructions() { return kInstructions; }

}  // namespace gridlock::isa
