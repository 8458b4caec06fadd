// A texture or surface object is the device address of a Texture, which is followed by an Image for each level.
#pragma once

#include <array>
#include <cstdint>

namespace gridlock::abi {

struct TexelFormat {
  enum class Kind : uint8_t { kSigned, kUnsigned, kFloat };

  Kind kind = Kind::kUnsigned;
  uint8_t channels = 0;
  uint8_t channel_bytes = 0;

  [[nodiscard]] uint32_t bytes() const { return channels * channel_bytes; }
};

// Texels in rows and slices. A slice is a step in depth, a layer, or the face of a cube.
struct Image {
  uint64_t address = 0;
  uint64_t row_pitch = 0;
  std::array<uint32_t, 3> size{1, 1, 1};  // texels, rows and slices

  [[nodiscard]] uint64_t slice_pitch() const { return row_pitch * size[1]; }
  [[nodiscard]] uint64_t row(uint64_t y, uint64_t z) const { return address + y * row_pitch + z * slice_pitch(); }
};

inline constexpr uint32_t kCubeFaces = 6;

struct Texture {
  // What lies beyond an edge. In the order of cudaTextureAddressMode.
  enum class Edge : uint8_t { kWrap, kClamp, kMirror, kBorder };
  static constexpr uint64_t kSignature = 0x65'72'75'74'78'65'74;

  uint64_t signature = kSignature;
  TexelFormat format;
  uint8_t levels = 1;
  bool layered = false;
  bool normalised_coordinates = false;
  bool normalised_values = false;  // integers are read as floats in [0, 1] or [-1, 1]
  bool blends_texels = false;
  bool blends_levels = false;
  std::array<Edge, 3> edges{Edge::kBorder, Edge::kBorder, Edge::kBorder};
  std::array<uint32_t, 4> border{};  // as a fetch returns it
  float level_bias = 0;
  float lowest_level = 0;
  float highest_level = 0;
};

constexpr uint64_t image_offset(unsigned level) { return sizeof(Texture) + level * sizeof(Image); }

// WarpCall::variant of the texture and surface services. Their operands start with the object, the layer and three
// coordinates; the texture services go on with three offsets, and then the level or two gradients of three.
struct alignas(uint64_t) TexelAccess {
  enum class Level : uint8_t { kBase, kGiven, kFromGradients };
  enum class Outside : uint8_t { kTrap, kClamp, kZero };

  uint8_t dimensions = 1;  // of a cube: those of a face
  bool cube = false;
  bool integer_coordinates = false;
  Level level = Level::kBase;
  uint8_t channel = 0;  // that a gather reads
  Outside outside = Outside::kTrap;
  uint8_t elements = 0;  // of a surface access
  uint8_t element_bytes = 0;
};

enum TexelOperand : uint8_t { kObject, kLayer, kCoordinates, kOffsets = 5, kSurfaceData = 5, kLevel = 8 };

// WarpCall::variant of "texture.query", whose operands are the object and a level.
enum class TextureQuery : uint8_t { kWidth, kHeight, kDepth, kLayers, kLevels };

}  // namespace gridlock::abi
