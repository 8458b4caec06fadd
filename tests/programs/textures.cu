// Arrays, textures and surfaces. Without arguments, this passes on an H100 too.
// nvcc: -arch=sm_75 -lineinfo
// run: => pass
// run: -- outside => finding out-of-bounds
// says: reaches byte 32, row 0, slice 0 of a surface of 32 bytes x 4 x 1
// run: -- destroyed => finding use-after-free
// says: texture object
#include <cstring>
#include <vector>

#include "device_check.h"
#include "expect.h"

constexpr int kWidth = 8, kHeight = 4, kDepth = 6;
using Texture = cudaTextureObject_t;

// Linear in each coordinate, so that blending has a closed form.
__host__ __device__ float value(float x, float y = 0, float z = 0) { return 1 + x + 16 * y + 256 * z; }

void fill(cudaArray_t array, float offset = 0) {
  cudaExtent extent;
  OK(cudaArrayGetInfo(nullptr, &extent, nullptr, array));
  extent = {extent.width, extent.height + !extent.height, extent.depth + !extent.depth};
  std::vector<float> values;
  for (size_t i = 0; i < extent.width * extent.height * extent.depth; ++i) {
    values.push_back(offset +
                     value(i % extent.width, i / extent.width % extent.height, i / extent.width / extent.height));
  }
  cudaMemcpy3DParms copy{};
  copy.srcPtr = {values.data(), extent.width * sizeof(float), extent.width, extent.height};
  copy.dstArray = array;
  copy.extent = extent;
  copy.kind = cudaMemcpyHostToDevice;
  OK(cudaMemcpy3D(&copy));
}

cudaResourceDesc array_of(cudaExtent extent, unsigned flags = 0) {
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeArray};
  OK(cudaMalloc3DArray(&resource.res.array.array, &channels, extent, flags));
  fill(resource.res.array.array);
  return resource;
}

Texture texture(cudaResourceDesc resource, cudaTextureAddressMode edge = cudaAddressModeClamp, bool blends = false,
                bool normalised = false) {
  cudaTextureDesc sampling{{edge, edge, edge}, cudaTextureFilterMode(blends)};
  sampling.normalizedCoords = normalised;
  sampling.borderColor[0] = -7;
  sampling.mipmapFilterMode = sampling.filterMode;
  sampling.maxMipmapLevelClamp = 9;
  sampling.disableTrilinearOptimization = 1;
  Texture object;
  OK(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
  return object;
}

__global__ void edges(Texture clamp, Texture wrap, Texture mirror, Texture border) {
  const int x = int(threadIdx.x) - 2 * kWidth;
  const int phase = threadIdx.x % (2 * kWidth);
  const float u = (x + 0.5f) / kWidth;
  CHECK(tex2D<float>(clamp, x + 0.99f, 2.5f) == value(min(max(x, 0), kWidth - 1), 2));
  CHECK(tex2D<float>(wrap, u, 1.3f) == value(phase % kWidth, 1));
  CHECK(tex2D<float>(mirror, u, 1.3f) == value(min(phase, 2 * kWidth - 1 - phase), 2));
  CHECK(tex2D<float>(border, x, 0) == (x >= 0 && x < kWidth ? value(x) : -7));
}

__global__ void blending(Texture line, Texture plane, Texture volume) {
  const float x = threadIdx.x / 37.0f;
  CHECK(tex1D<float>(line, x + 0.5f) == value(rintf(x * 256) / 256));
  CHECK(tex2D<float>(plane, x + 0.5f, 1.75f) == value(rintf(x * 256) / 256, 1.25f));
  CHECK(tex3D<float>(volume, 2.75f, 1, 3.25f) == value(2.25f, 0.5f, 2.75f));
  const float4 around = tex2Dgather<float4>(plane, 3, 2);
  CHECK(around.x == value(2, 2) && around.y == value(3, 2) && around.z == value(3, 1) && around.w == value(2, 1));
}

// Of the eight texels around this point only the last is inside. Its exact weight would be 18.6 in 256.
__global__ void weights(Texture bordered) {
  const float sample = tex3D<float>(bordered, 58 / 256.0f - 0.5f, 109 / 256.0f - 0.5f, 193 / 256.0f - 0.5f);
  CHECK(sample == (19 * value(0) - 237 * 7) / 256);
}

__global__ void shapes(Texture layers, Texture cube, Texture levels) {
  CHECK(tex2DLayered<float>(layers, 3, 2, threadIdx.x) == value(3, 2, min(threadIdx.x, kDepth - 1)));
  CHECK(texCubemap<float>(cube, 1, 0.3f, 0.6f) == value(0, 1, 0));
  CHECK(texCubemap<float>(cube, -1, 0.3f, 0.6f) == value(3, 1, 1));
  CHECK(texCubemap<float>(cube, 0.3f, 1, 0.6f) == value(2, 3, 2));
  CHECK(texCubemap<float>(cube, 0.3f, -1, 0.6f) == value(2, 0, 3));
  CHECK(texCubemap<float>(cube, 0.3f, 0.6f, 1) == value(2, 0, 4));
  CHECK(texCubemap<float>(cube, 0.3f, 0.6f, -1) == value(1, 0, 5));
  CHECK(tex2DLod<float>(levels, 0, 0, 1.25f) == value(0) + 1250);
  CHECK(tex2DLod<float>(levels, 0, 0, 8) == value(0) + 3000);
  CHECK(tex2DGrad<float>(levels, 0, 0, {0.5f, 0}, {0, 0.25f}) == value(0) + 2000);
  unsigned width;
  asm("txq.level.width.b32 %0, [%1], 1;" : "=r"(width) : "l"(levels));
  CHECK(width == kWidth / 2);
}

__global__ void formats(Texture bytes, Texture normalised, Texture halves) {
  const char2 pair = tex1Dfetch<char2>(bytes, 1);
  CHECK(pair.x == -128 && pair.y == 127);
  CHECK(tex1Dfetch<char2>(bytes, -1).y == 0 && tex1Dfetch<char2>(bytes, 2).y == 0);
  const float4 all = tex1Dfetch<float4>(normalised, 0);
  CHECK(all.x == 0 && all.y == 0x3c / 255.0f && all.z == 128 / 255.0f);
  CHECK(tex1Dfetch<float>(halves, 0) == 1);
}

__global__ void surfaces(cudaSurfaceObject_t surface, int past) {
  const int x = threadIdx.x;
  CHECK(surf2Dread<float>(surface, 4 * (x + past), 0) == value(x));
  CHECK(surf2Dread<float>(surface, 4 * x, 9, cudaBoundaryModeClamp) == value(x, kHeight - 1));
  CHECK(surf2Dread<float>(surface, -4, 0, cudaBoundaryModeZero) == 0);
  surf2Dwrite(-1.0f * x, surface, 4 * x, 1);
  surf2Dwrite(5.0f, surface, 4 * kWidth, 0, cudaBoundaryModeZero);
}

Texture over_memory(cudaChannelFormatDesc channels, cudaTextureReadMode mode) {
  const unsigned char bytes[] = {0, 0x3c, 0x80, 0x7f};
  cudaResourceDesc resource{cudaResourceTypeLinear};
  resource.res.linear = {nullptr, channels, sizeof bytes};
  OK(cudaMalloc(&resource.res.linear.devPtr, sizeof bytes));
  OK(cudaMemcpy(resource.res.linear.devPtr, bytes, sizeof bytes, cudaMemcpyHostToDevice));
  cudaTextureDesc sampling{};
  sampling.readMode = mode;
  Texture object;
  OK(cudaCreateTextureObject(&object, &resource, &sampling, nullptr));
  return object;
}

cudaResourceDesc mipmap() {
  const cudaChannelFormatDesc channels = cudaCreateChannelDesc<float>();
  cudaResourceDesc resource{cudaResourceTypeMipmappedArray};
  OK(cudaMallocMipmappedArray(&resource.res.mipmap.mipmap, &channels, {kWidth, kHeight, 0}, 4));
  for (int level = 0; level < 4; ++level) {
    cudaArray_t array;
    OK(cudaGetMipmappedArrayLevel(&array, resource.res.mipmap.mipmap, level));
    fill(array, 1000 * level);
  }
  return resource;
}

void refusals(cudaArray_t plane) {
  cudaArray_t array;
  const cudaChannelFormatDesc three = {8, 8, 8, 0, cudaChannelFormatKindUnsigned};
  const cudaChannelFormatDesc integer = cudaCreateChannelDesc<int>();
  EXPECT_STATUS(cudaErrorInvalidChannelDescriptor, cudaMallocArray(&array, &three, 4, 4));
  EXPECT_STATUS(cudaErrorInvalidValue, cudaMallocArray(&array, &integer, 1 << 20, 4));
  float row[kWidth];
  EXPECT_STATUS(cudaErrorInvalidValue,
                cudaMemcpy2DFromArray(row, sizeof row, plane, 4, 0, sizeof row, 1, cudaMemcpyDefault));
  cudaResourceDesc resource{cudaResourceTypeArray};
  OK(cudaMallocArray(&resource.res.array.array, &integer, 4, 4));
  const cudaTextureDesc blending{{}, cudaFilterModeLinear};
  Texture object;
  EXPECT_STATUS(cudaErrorInvalidFilterSetting, cudaCreateTextureObject(&object, &resource, &blending, nullptr));
  OK(cudaFreeArray(resource.res.array.array));
}

int main(int count, char** arguments) {
  const auto is = [&](const char* name) { return count > 1 && std::strcmp(arguments[1], name) == 0; };
  const cudaResourceDesc plane = array_of({kWidth, kHeight, 0}, cudaArraySurfaceLoadStore);
  const Texture clamp = texture(plane, cudaAddressModeWrap);  // which needs normalised coordinates
  if (is("destroyed")) OK(cudaDestroyTextureObject(clamp));
  edges<<<1, 5 * kWidth>>>(clamp, texture(plane, cudaAddressModeWrap, false, true),
                           texture(plane, cudaAddressModeMirror, false, true), texture(plane, cudaAddressModeBorder));
  OK(cudaDestroyTextureObject(clamp));
  const auto blended = [](cudaResourceDesc resource) { return texture(resource, cudaAddressModeClamp, true); };
  blending<<<1, 256>>>(blended(array_of({kWidth, 0, 0})), blended(plane), blended(array_of({kWidth, kHeight, kDepth})));
  weights<<<1, 1>>>(texture(array_of({kWidth, kHeight, kDepth}), cudaAddressModeBorder, true));
  shapes<<<1, 8>>>(texture(array_of({kWidth, kHeight, kDepth}, cudaArrayLayered)),
                   texture(array_of({4, 4, 6}, cudaArrayCubemap), cudaAddressModeClamp, false, true),
                   texture(mipmap(), cudaAddressModeClamp, true, true));
  formats<<<1, 1>>>(over_memory(cudaCreateChannelDesc<char2>(), cudaReadModeElementType),
                    over_memory(cudaCreateChannelDesc<uchar4>(), cudaReadModeNormalizedFloat),
                    over_memory(cudaCreateChannelDescHalf(), cudaReadModeElementType));

  cudaSurfaceObject_t surface;
  OK(cudaCreateSurfaceObject(&surface, &plane));
  surfaces<<<1, kWidth>>>(surface, is("outside"));
  float row[kWidth];
  OK(cudaMemcpy2DFromArray(row, sizeof row, plane.res.array.array, 0, 1, sizeof row, 1, cudaMemcpyDeviceToHost));
  EXPECT(row[0] == 0 && row[kWidth - 1] == 1 - kWidth);
  const int status = verdict();
  refusals(plane.res.array.array);
  return status;
}
