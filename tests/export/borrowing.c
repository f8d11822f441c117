/* Doubles four numbers in the caller's own memory: on the host, on its CUDA stream, or on its Vulkan device. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef WITH_VULKAN
#include <vulkan/vulkan.h>
#endif

#include "sim.h"

static sim_device *device;
static float data[] = {1, 2, 3, 4, 5, 6, 7, 8};
static const int64_t shape[] = {4}, strides[] = {8};
static sim_array x;

#define MUST(call) \
    if (call) fprintf(stderr, "%s: %s\n", #call, device ? sim_message(device) : ""), exit(1)

#if defined(WITH_CPU)
static void run(void) {
    MUST(sim_open("cpu", &device));
    MUST(sim_wrap(device, SIM_F32, 1, shape, strides, data, &x));
    MUST(sim_twice(device, &x));
    sim_close(device);
}
#elif defined(WITH_CUDA)
#define CU(name, types) ((int (*) types)dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))
static void run(void) {
    void *stream, *memory;
    MUST(sim_open("cuda", &device));
    MUST(CU("cuStreamCreate", (void **, unsigned))(&stream, 1));
    MUST(CU("cuMemAlloc_v2", (void **, size_t))(&memory, sizeof data));
    MUST(sim_use_stream(device, stream));
    MUST(sim_wrap(device, SIM_F32, 1, shape, strides, memory, &x));
    MUST(CU("cuMemcpyHtoDAsync_v2", (void *, void *, size_t, void *))(memory, data, sizeof data, stream));
    MUST(sim_twice(device, &x));
    MUST(CU("cuMemcpyDtoHAsync_v2", (void *, void *, size_t, void *))(data, memory, sizeof data, stream));
    MUST(CU("cuStreamSynchronize", (void *))(stream));
    sim_close(device);
}
#else
static void run(void) {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice own;
    VkQueue queue;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkMemoryRequirements needs;
    VkPhysicalDeviceMemoryProperties heaps;
    uint32_t one = 1, type = 0, visible = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    float priority = 1;
    char *mapped;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
    VkInstanceCreateInfo creation = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    MUST(vkCreateInstance(&creation, NULL, &instance));
    MUST(vkEnumeratePhysicalDevices(instance, &one, &physical) < 0);

    VkPhysicalDeviceVulkan12Features newer = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                              .bufferDeviceAddress = 1};
    VkPhysicalDeviceFeatures2 features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer, {.shaderInt64 = 1}};
    VkDeviceQueueCreateInfo queues = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                      .pQueuePriorities = &priority};
    VkDeviceCreateInfo wanted = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .pNext = &features,
                                 .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
    MUST(vkCreateDevice(physical, &wanted, NULL, &own));
    vkGetDeviceQueue(own, 0, 0, &queue);

    VkBufferCreateInfo described = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 256,
                                    .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                                             VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    MUST(vkCreateBuffer(own, &described, NULL, &buffer));
    vkGetBufferMemoryRequirements(own, buffer, &needs);
    vkGetPhysicalDeviceMemoryProperties(physical, &heaps);
    while (!(needs.memoryTypeBits >> type & 1) || ~heaps.memoryTypes[type].propertyFlags & visible) type++;
    VkMemoryAllocateFlagsInfo flags = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type};
    MUST(vkAllocateMemory(own, &allocation, NULL, &memory));
    MUST(vkBindBufferMemory(own, buffer, memory, 0));
    MUST(vkMapMemory(own, memory, 0, VK_WHOLE_SIZE, 0, (void **)&mapped));

    sim_vulkan borrowed = {instance, physical, own, queue, 0, &features};
    memcpy(mapped + 64, data, sizeof data);
    MUST(sim_open_vulkan(&borrowed, &device));
    MUST(sim_wrap_vulkan(device, SIM_F32, 1, shape, strides, (uint64_t)buffer, 64, &x));
    MUST(sim_twice(device, &x));
    MUST(sim_submit(device));
    MUST(vkQueueWaitIdle(queue));
    memcpy(data, mapped + 64, sizeof data);
    sim_close(device);
    vkDestroyBuffer(own, buffer, NULL);
    vkFreeMemory(own, memory, NULL);
    vkDestroyDevice(own, NULL);
    vkDestroyInstance(instance, NULL);
}
#endif

int main(void) {
    run();
    for (int k = 0; k < 8; k++) printf("%g ", data[k]);
    return 0;
}
