// metal/k0_lookup_strided.metal
// Made by kcc. Compile as Metal 3 or later, with fast math off.
#pragma STDC FP_CONTRACT OFF
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)
#endif

#pragma clang diagnostic ignored "-Wmissing-prototypes"

#include <metal_stdlib>
#include <simd/simd.h>

using namespace metal;

struct Arguments
{
    ulong at0;
    ulong at8;
    ulong at16;
    ulong at24;
    ulong at32;
    ulong at40;
    uint at48;
    uint at52;
    uint at56;
    uint at60;
    uint at64;
};

static inline uint kcc_device_cas_uint(ulong address, ulong index, uint expected, uint value)
{
    device atomic_uint* cell = reinterpret_cast<device atomic_uint*>(address) + long(index);
    uint found = expected;
    // The weak form is all there is, and it may fail although the values match.
    while (!atomic_compare_exchange_weak_explicit(cell, &found, value, memory_order_relaxed, memory_order_relaxed)
           && found == expected) {}
    return found;
}

static inline void kcc_store_uint(ulong address, ulong index, uint value)
{
    *(reinterpret_cast<device volatile uint*>(address) + long(index)) = value;
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_lookup_strided(constant Arguments& arguments [[buffer(0)]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    uint _14 = gl_WorkGroupID.x;
    uint _16 = _14 * 256u;
    uint _17 = _16 + gl_LocalInvocationIndex;
    uint _25 = arguments.at56;
    bool _27 = _17 < _25;
    if (_27)
    {
        uint _32 = arguments.at52;
        uint _33 = _17 + _32;
        bool _35 = int(_33) < int(0u);
        uint _38 = arguments.at60;
        uint _39 = _33 + _38;
        uint _40 = _35 ? _39 : _33;
        bool _41 = _40 < _38;
        bool _42 = !_41;
        if (_42)
        {
            ulong _46 = ulong(int(0u));
            ulong _49 = arguments.at0;
            uint _60 = kcc_device_cas_uint(_49, _46, 0u, 1u);
            bool _61 = _60 == 0u;
            if (_61)
            {
                uint _66 = arguments.at48;
                ulong _67 = ulong(int(1u));
                kcc_store_uint(_49, _67, _66);
                uint _77 = 2u + 0u;
                ulong _78 = ulong(int(_77));
                kcc_store_uint(_49, _78, _33);
                uint _80 = 2u + 2u;
                ulong _81 = ulong(int(_80));
                kcc_store_uint(_49, _81, _38);
            }
        }
        bool _83 = int(_33) < int(0u);
        uint _84 = _33 + _38;
        uint _85 = _83 ? _84 : _33;
        bool _86 = _85 < _38;
        uint _103;
        if (_86)
        {
            ulong _90 = ulong(int(_85));
            ulong _92 = arguments.at16;
            ulong _93 = _90 * _92;
            ulong _94 = 0ul + _93;
            ulong _95 = _94 + 0ul;
            ulong _97 = arguments.at8;
            device uint* _98 = reinterpret_cast<device uint*>(_97);
            long _100 = long(_95);
            uint _102 = _98[_100];
            _103 = _102;
        }
        else
        {
            _103 = 0u;
        }
        bool _104 = int(_103) < int(0u);
        uint _107 = arguments.at64;
        uint _108 = _103 + _107;
        uint _109 = _104 ? _108 : _103;
        bool _110 = _109 < _107;
        bool _111 = !_110;
        if (_111)
        {
            ulong _114 = ulong(int(0u));
            ulong _116 = arguments.at0;
            uint _117 = kcc_device_cas_uint(_116, _114, 0u, 2u);
            bool _118 = _117 == 0u;
            if (_118)
            {
                uint _122 = arguments.at48;
                ulong _123 = ulong(int(1u));
                kcc_store_uint(_116, _123, _122);
                uint _125 = 2u + 0u;
                ulong _126 = ulong(int(_125));
                kcc_store_uint(_116, _126, _103);
                uint _128 = 2u + 2u;
                ulong _129 = ulong(int(_128));
                kcc_store_uint(_116, _129, _107);
            }
        }
        bool _131 = int(_103) < int(0u);
        uint _132 = _103 + _107;
        uint _133 = _131 ? _132 : _103;
        bool _134 = _133 < _107;
        float _155;
        if (_134)
        {
            ulong _138 = ulong(int(_133));
            ulong _141 = arguments.at32;
            ulong _142 = _138 * _141;
            ulong _143 = 0ul + _142;
            ulong _144 = _143 + 0ul;
            ulong _147 = arguments.at24;
            device float* _150 = reinterpret_cast<device float*>(_147);
            long _151 = long(_144);
            float _153 = _150[_151];
            _155 = _153;
        }
        else
        {
            _155 = 0.0;
        }
        ulong _156 = 0ul + 0ul;
        ulong _159 = arguments.at40;
        float _167 = kcc_device_add_float(_159, _156, _155);
    }
}

// metal/k0_lookup_adjoint_strided.metal
// Made by kcc. Compile as Metal 3 or later, with fast math off.
#pragma STDC FP_CONTRACT OFF
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)
#endif

#pragma clang diagnostic ignored "-Wmissing-prototypes"

#include <metal_stdlib>
#include <simd/simd.h>

using namespace metal;

struct Arguments
{
    ulong at0;
    ulong at8;
    ulong at16;
    ulong at24;
    ulong at32;
    ulong at40;
    uint at48;
    uint at52;
    uint at56;
    uint at60;
    uint at64;
    uint at68;
};

static inline uint kcc_device_cas_uint(ulong address, ulong index, uint expected, uint value)
{
    device atomic_uint* cell = reinterpret_cast<device atomic_uint*>(address) + long(index);
    uint found = expected;
    // The weak form is all there is, and it may fail although the values match.
    while (!atomic_compare_exchange_weak_explicit(cell, &found, value, memory_order_relaxed, memory_order_relaxed)
           && found == expected) {}
    return found;
}

static inline void kcc_store_uint(ulong address, ulong index, uint value)
{
    *(reinterpret_cast<device volatile uint*>(address) + long(index)) = value;
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_lookup_adjoint_strided(constant Arguments& arguments [[buffer(0)]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    uint _14 = gl_WorkGroupID.x;
    uint _16 = _14 * 256u;
    uint _17 = _16 + gl_LocalInvocationIndex;
    uint _25 = arguments.at56;
    bool _27 = _17 < _25;
    if (_27)
    {
        uint _32 = arguments.at52;
        uint _33 = _17 + _32;
        bool _35 = int(_33) < int(0u);
        uint _38 = arguments.at60;
        uint _39 = _33 + _38;
        uint _40 = _35 ? _39 : _33;
        bool _41 = _40 < _38;
        bool _42 = !_41;
        if (_42)
        {
            ulong _46 = ulong(int(0u));
            ulong _49 = arguments.at0;
            uint _60 = kcc_device_cas_uint(_49, _46, 0u, 1u);
            bool _61 = _60 == 0u;
            if (_61)
            {
                uint _66 = arguments.at48;
                ulong _67 = ulong(int(1u));
                kcc_store_uint(_49, _67, _66);
                uint _77 = 2u + 0u;
                ulong _78 = ulong(int(_77));
                kcc_store_uint(_49, _78, _33);
                uint _80 = 2u + 2u;
                ulong _81 = ulong(int(_80));
                kcc_store_uint(_49, _81, _38);
            }
        }
        bool _83 = int(_33) < int(0u);
        uint _84 = _33 + _38;
        uint _85 = _83 ? _84 : _33;
        bool _86 = _85 < _38;
        uint _103;
        if (_86)
        {
            ulong _90 = ulong(int(_85));
            ulong _92 = arguments.at16;
            ulong _93 = _90 * _92;
            ulong _94 = 0ul + _93;
            ulong _95 = _94 + 0ul;
            ulong _97 = arguments.at8;
            device uint* _98 = reinterpret_cast<device uint*>(_97);
            long _100 = long(_95);
            uint _102 = _98[_100];
            _103 = _102;
        }
        else
        {
            _103 = 0u;
        }
        bool _104 = int(_103) < int(0u);
        uint _107 = arguments.at64;
        uint _108 = _103 + _107;
        uint _109 = _104 ? _108 : _103;
        bool _110 = _109 < _107;
        bool _111 = !_110;
        if (_111)
        {
            ulong _114 = ulong(int(0u));
            ulong _116 = arguments.at0;
            uint _117 = kcc_device_cas_uint(_116, _114, 0u, 2u);
            bool _118 = _117 == 0u;
            if (_118)
            {
                uint _122 = arguments.at48;
                ulong _123 = ulong(int(1u));
                kcc_store_uint(_116, _123, _122);
                uint _125 = 2u + 0u;
                ulong _126 = ulong(int(_125));
                kcc_store_uint(_116, _126, _103);
                uint _128 = 2u + 2u;
                ulong _129 = ulong(int(_128));
                kcc_store_uint(_116, _129, _107);
            }
        }
        ulong _131 = 0ul + 0ul;
        ulong _134 = arguments.at24;
        device float* _137 = reinterpret_cast<device float*>(_134);
        long _138 = long(_131);
        float _140 = _137[_138];
        uint _143 = arguments.at68;
        bool _144 = _143 != 0u;
        if (_144)
        {
            bool _147 = int(_103) < int(0u);
            uint _148 = _103 + _107;
            uint _149 = _147 ? _148 : _103;
            bool _150 = _149 < _107;
            if (_150)
            {
                ulong _153 = ulong(int(_149));
                ulong _156 = arguments.at40;
                ulong _157 = _153 * _156;
                ulong _158 = 0ul + _157;
                ulong _159 = _158 + 0ul;
                ulong _162 = arguments.at32;
                float _171 = kcc_device_add_float(_162, _159, _140);
            }
        }
    }
}
