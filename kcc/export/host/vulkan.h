/*
 * The part of Vulkan 1.2 that the host uses, so that it needs no SDK. A member whose name starts with `skipped` stands
 * for others. A handle that is not dispatchable is a `uint64_t`.
 */

enum {
    VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO = 1, VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO = 2,
    VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO = 3, VK_STRUCTURE_TYPE_SUBMIT_INFO = 4,
    VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO = 5, VK_STRUCTURE_TYPE_FENCE_CREATE_INFO = 8,
    VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO = 12, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO = 16,
    VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO = 18, VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO = 29,
    VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO = 30, VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO = 39,
    VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO = 40, VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO = 42,
    VK_STRUCTURE_TYPE_MEMORY_BARRIER = 46, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES = 49,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES = 51,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES = 52,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES = 53,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2 = 1000059000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2 = 1000059001,
    VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO = 1000060000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES = 1000094000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR = 1000141000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES = 1000225002,
    VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO = 1000244001,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BUFFER_DEVICE_ADDRESS_FEATURES = 1000257000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT = 1000260000,
    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR = 1000506000,
    VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR = 1000506001,

    VK_ERROR_OUT_OF_HOST_MEMORY = -1, VK_ERROR_OUT_OF_DEVICE_MEMORY = -2, VK_API_VERSION_1_2 = 1 << 22 | 2 << 12,
    VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU = 2, VK_PHYSICAL_DEVICE_TYPE_CPU = 4, VK_DRIVER_ID_MESA_LLVMPIPE = 13,
    VK_DRIVER_ID_MOLTENVK = 14, VK_QUEUE_GRAPHICS_BIT = 1, VK_QUEUE_COMPUTE_BIT = 2,
    VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT = 1, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT = 2,
    VK_MEMORY_PROPERTY_HOST_COHERENT_BIT = 4, VK_MEMORY_PROPERTY_HOST_CACHED_BIT = 8,
    VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT = 2,
    VK_BUFFER_USAGE_TRANSFER_SRC_BIT = 1, VK_BUFFER_USAGE_TRANSFER_DST_BIT = 2,
    VK_BUFFER_USAGE_STORAGE_BUFFER_BIT = 0x20, VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT = 0x20000,
    VK_SHADER_STAGE_COMPUTE_BIT = 0x20, VK_PIPELINE_BIND_POINT_COMPUTE = 1,
    VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT = 2, VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT = 2,
    VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT = 1, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT = 0x800,
    VK_PIPELINE_STAGE_TRANSFER_BIT = 0x1000, VK_PIPELINE_STAGE_HOST_BIT = 0x4000,
    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT = 0x10000,
    VK_ACCESS_MEMORY_READ_BIT = 0x8000, VK_ACCESS_MEMORY_WRITE_BIT = 0x10000,
    VK_SUBGROUP_FEATURE_BASIC_BIT = 1, VK_SUBGROUP_FEATURE_VOTE_BIT = 2, VK_SUBGROUP_FEATURE_SHUFFLE_BIT = 0x10,
    VK_SCOPE_SUBGROUP_KHR = 3, VK_COMPONENT_TYPE_FLOAT16_KHR = 0, VK_COMPONENT_TYPE_FLOAT32_KHR = 1,
    VK_COMPONENT_TYPE_SINT8_KHR = 3, VK_COMPONENT_TYPE_SINT32_KHR = 5, VK_COMPONENT_TYPE_BFLOAT16_KHR = 1000141000
};

#define CHAINED uint32_t sType; const void *pNext
typedef struct { CHAINED; const char *pApplicationName; uint32_t applicationVersion; const char *pEngineName;
                 uint32_t engineVersion, apiVersion; } VkApplicationInfo;
typedef struct { CHAINED; uint32_t flags; const VkApplicationInfo *pApplicationInfo;
                 uint64_t skipped[4]; } VkInstanceCreateInfo;
typedef struct { char extensionName[256]; uint32_t specVersion; } VkExtensionProperties;
typedef struct { uint32_t queueFlags, skipped[5]; } VkQueueFamilyProperties;
typedef struct { uint32_t apiVersion, skipped[3], deviceType; char deviceName[256]; uint32_t skipped_uuid[5];
                 struct { uint64_t skipped[27]; uint32_t maxComputeSharedMemorySize, maxComputeWorkGroupCount[3],
                          maxComputeWorkGroupInvocations, maxComputeWorkGroupSize[3];
                          uint64_t skipped_rest[32]; } limits;
                 uint32_t skipped_sparse[5]; } VkPhysicalDeviceProperties;
typedef struct { CHAINED; VkPhysicalDeviceProperties properties; } VkPhysicalDeviceProperties2;
typedef struct { CHAINED; uint32_t subgroupSize, supportedStages, supportedOperations,
                 skipped; } VkPhysicalDeviceSubgroupProperties;
typedef struct { CHAINED; uint32_t driverID, skipped[132], shaderSignedZeroInfNanPreserveFloat32,
                 shaderSignedZeroInfNanPreserveFloat64, skipped_rest[45]; } VkPhysicalDeviceVulkan12Properties;
typedef struct { uint32_t propertyFlags, heapIndex; } VkMemoryType;
typedef struct { uint64_t size; uint32_t flags; } VkMemoryHeap;
typedef struct { uint32_t memoryTypeCount; VkMemoryType memoryTypes[32]; uint32_t memoryHeapCount;
                 VkMemoryHeap memoryHeaps[16]; } VkPhysicalDeviceMemoryProperties;
typedef struct { CHAINED; uint32_t MSize, NSize, KSize, AType, BType, CType, ResultType, saturatingAccumulation,
                 scope; } VkCooperativeMatrixPropertiesKHR;
typedef struct { CHAINED; uint32_t flags, queueFamilyIndex, queueCount;
                 const float *pQueuePriorities; } VkDeviceQueueCreateInfo;
typedef struct { CHAINED; uint32_t flags, queueCreateInfoCount; const VkDeviceQueueCreateInfo *pQueueCreateInfos;
                 uint64_t skipped[2]; uint32_t enabledExtensionCount; const char *const *ppEnabledExtensionNames;
                 const void *pEnabledFeatures; } VkDeviceCreateInfo;
typedef struct { CHAINED; uint32_t flags; uint64_t size; uint32_t usage, skipped[5]; } VkBufferCreateInfo;
typedef struct { uint64_t size, alignment; uint32_t memoryTypeBits; } VkMemoryRequirements;
typedef struct { CHAINED; uint32_t flags, deviceMask; } VkMemoryAllocateFlagsInfo;
typedef struct { CHAINED; uint64_t allocationSize; uint32_t memoryTypeIndex; } VkMemoryAllocateInfo;
typedef struct { CHAINED; uint64_t buffer; } VkBufferDeviceAddressInfo;
typedef struct { uint64_t srcOffset, dstOffset, size; } VkBufferCopy;
typedef struct { CHAINED; uint32_t flags; size_t codeSize; const void *pCode; } VkShaderModuleCreateInfo;
typedef struct { uint32_t stageFlags, offset, size; } VkPushConstantRange;
typedef struct { CHAINED; uint64_t skipped[2]; uint32_t pushConstantRangeCount;
                 const VkPushConstantRange *pPushConstantRanges; } VkPipelineLayoutCreateInfo;
typedef struct { uint32_t constantID, offset; size_t size; } VkSpecializationMapEntry;
typedef struct { uint32_t mapEntryCount; const VkSpecializationMapEntry *pMapEntries; size_t dataSize;
                 const void *pData; } VkSpecializationInfo;
typedef struct { CHAINED; uint32_t flags, stage; uint64_t module; const char *pName;
                 const VkSpecializationInfo *pSpecializationInfo; } VkPipelineShaderStageCreateInfo;
typedef struct { CHAINED; uint32_t flags; VkPipelineShaderStageCreateInfo stage;
                 uint64_t layout, skipped[2]; } VkComputePipelineCreateInfo;
typedef struct { CHAINED; uint32_t flags, queueFamilyIndex; } VkCommandPoolCreateInfo;
typedef struct { CHAINED; uint64_t commandPool; uint32_t level, commandBufferCount; } VkCommandBufferAllocateInfo;
typedef struct { CHAINED; uint32_t flags; const void *pInheritanceInfo; } VkCommandBufferBeginInfo;
typedef struct { CHAINED; uint32_t flags; } VkFenceCreateInfo;
typedef struct { CHAINED; uint32_t srcAccessMask, dstAccessMask; } VkMemoryBarrier;
typedef struct { CHAINED; uint64_t skipped[3]; uint32_t commandBufferCount; void *const *pCommandBuffers;
                 uint64_t skipped_signals[2]; } VkSubmitInfo;

/* Any struct of features is a list of booleans. */
typedef struct Features { CHAINED; uint32_t has[56]; } Features;

typedef int (*Create)(void *device, const void *info, const void *allocator, uint64_t *made);
typedef void (*Destroy)(void *device, uint64_t handle, const void *allocator);

typedef struct VulkanFunctions {
    void (*destroy_instance)(void *, const void *);
    int (*list_devices)(void *, uint32_t *, void **);
    int (*list_extensions)(void *, const char *, uint32_t *, VkExtensionProperties *);
    void (*list_families)(void *, uint32_t *, VkQueueFamilyProperties *);
    void (*get_properties)(void *, VkPhysicalDeviceProperties2 *);
    void (*get_features)(void *, Features *);
    void (*get_memory)(void *, VkPhysicalDeviceMemoryProperties *);
    int (*create_device)(void *, const VkDeviceCreateInfo *, const void *, void **);
    void (*destroy_device)(void *, const void *);
    void (*get_queue)(void *, uint32_t, uint32_t, void **);
    Create create_buffer, allocate_memory, create_module, create_layout, create_pool, create_fence;
    Destroy destroy_buffer, free_memory, destroy_module, destroy_layout, destroy_pool, destroy_fence, destroy_pipeline;
    void (*get_requirements)(void *, uint64_t, VkMemoryRequirements *);
    int (*bind_memory)(void *, uint64_t, uint64_t, uint64_t);
    int (*map_memory)(void *, uint64_t, uint64_t, uint64_t, uint32_t, void **);
    uint64_t (*get_address)(void *, const VkBufferDeviceAddressInfo *);
    int (*create_pipelines)(void *, uint64_t, uint32_t, const VkComputePipelineCreateInfo *, const void *, uint64_t *);
    int (*allocate_commands)(void *, const VkCommandBufferAllocateInfo *, void **);
    int (*begin)(void *, const VkCommandBufferBeginInfo *);
    int (*end)(void *);
    int (*submit)(void *, uint32_t, const VkSubmitInfo *, uint64_t);
    int (*wait)(void *, uint32_t, const uint64_t *, uint32_t, uint64_t);
    int (*reset)(void *, uint32_t, const uint64_t *);
    void (*barrier)(void *, uint32_t, uint32_t, uint32_t, uint32_t, const VkMemoryBarrier *, uint32_t, const void *,
                    uint32_t, const void *);
    void (*copy)(void *, uint64_t, uint64_t, uint32_t, const VkBufferCopy *);
    void (*fill)(void *, uint64_t, uint64_t, uint64_t, uint32_t);
    void (*bind)(void *, int, uint64_t);
    void (*push)(void *, uint64_t, uint32_t, uint32_t, uint32_t, const void *);
    void (*dispatch)(void *, uint32_t, uint32_t, uint32_t);
} VulkanFunctions;

static const char VULKAN_NAMES[] =
    "vkDestroyInstance vkEnumeratePhysicalDevices vkEnumerateDeviceExtensionProperties "
    "vkGetPhysicalDeviceQueueFamilyProperties vkGetPhysicalDeviceProperties2 vkGetPhysicalDeviceFeatures2 "
    "vkGetPhysicalDeviceMemoryProperties vkCreateDevice vkDestroyDevice vkGetDeviceQueue vkCreateBuffer "
    "vkAllocateMemory vkCreateShaderModule vkCreatePipelineLayout vkCreateCommandPool vkCreateFence vkDestroyBuffer "
    "vkFreeMemory vkDestroyShaderModule vkDestroyPipelineLayout vkDestroyCommandPool vkDestroyFence vkDestroyPipeline "
    "vkGetBufferMemoryRequirements vkBindBufferMemory vkMapMemory vkGetBufferDeviceAddress vkCreateComputePipelines "
    "vkAllocateCommandBuffers vkBeginCommandBuffer vkEndCommandBuffer vkQueueSubmit vkWaitForFences vkResetFences "
    "vkCmdPipelineBarrier vkCmdCopyBuffer vkCmdFillBuffer vkCmdBindPipeline vkCmdPushConstants vkCmdDispatch";
