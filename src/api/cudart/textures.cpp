// Texture and surface objects.
#include "api/common/textures.h"

namespace gridlock::api {

extern "C" {

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* object, const cudaResourceDesc* resource,
                                    const cudaTextureDesc* sampling, const cudaResourceViewDesc* view) {
  return runtime_call([&](Call& call) {
    require(object != nullptr);
    *object = create_texture(call, required(resource), required(sampling), view != nullptr);
  });
}

cudaError_t cudaCreateSurfaceObject(cudaSurfaceObject_t* object, const cudaResourceDesc* resource) {
  return runtime_call([&](Call& call) {
    require(object != nullptr);
    *object = create_surface(call, required(resource));
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t object) {
  return runtime_call([&](Call& call) { destroy_texture(call, object); });
}

cudaError_t cudaDestroySurfaceObject(cudaSurfaceObject_t object) {
  return runtime_call([&](Call& call) { destroy_texture(call, object); });
}

cudaError_t cudaGetTextureObjectResourceDesc(cudaResourceDesc* resource, cudaTextureObject_t object) {
  return runtime_call([&](Call& call) { required(resource) = object_at(call, object).resource; });
}

cudaError_t cudaGetSurfaceObjectResourceDesc(cudaResourceDesc* resource, cudaSurfaceObject_t object) {
  return runtime_call([&](Call& call) { required(resource) = object_at(call, object).resource; });
}

cudaError_t cudaGetTextureObjectTextureDesc(cudaTextureDesc* sampling, cudaTextureObject_t object) {
  return runtime_call([&](Call& call) { required(sampling) = object_at(call, object).sampling; });
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t* width, const cudaChannelFormatDesc* channels, int device) {
  return runtime_call([&](Call& call) { required(width) = widest_linear_texture(call, required(channels), device); });
}

}  // extern "C"
}  // namespace gridlock::api
