// metal/k0_scale_strided.metal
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
    uint at40;
    uint at44;
    uint at48;
    uint at52;
    float at56;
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

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_scale_strided(constant Arguments& arguments [[buffer(0)]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    uint _14 = gl_WorkGroupID.x;
    uint _16 = _14 * 256u;
    uint _17 = _16 + gl_LocalInvocationIndex;
    uint _26 = arguments.at48;
    bool _28 = _17 < _26;
    if (_28)
    {
        uint _33 = arguments.at44;
        uint _34 = _17 + _33;
        bool _36 = int(_34) < int(0u);
        uint _39 = arguments.at52;
        uint _40 = _34 + _39;
        uint _41 = _36 ? _40 : _34;
        bool _42 = _41 < _39;
        bool _43 = !_42;
        if (_43)
        {
            ulong _47 = ulong(int(0u));
            ulong _50 = arguments.at0;
            uint _61 = kcc_device_cas_uint(_50, _47, 0u, 1u);
            bool _62 = _61 == 0u;
            if (_62)
            {
                uint _67 = arguments.at40;
                ulong _68 = ulong(int(1u));
                kcc_store_uint(_50, _68, _67);
                uint _78 = 2u + 0u;
                ulong _79 = ulong(int(_78));
                kcc_store_uint(_50, _79, _34);
                uint _81 = 2u + 2u;
                ulong _82 = ulong(int(_81));
                kcc_store_uint(_50, _82, _39);
            }
        }
        bool _84 = int(_34) < int(0u);
        uint _85 = _34 + _39;
        uint _86 = _84 ? _85 : _34;
        bool _87 = _86 < _39;
        float _106;
        if (_87)
        {
            ulong _91 = ulong(int(_86));
            ulong _93 = arguments.at16;
            ulong _94 = _91 * _93;
            ulong _95 = 0ul + _94;
            ulong _96 = _95 + 0ul;
            ulong _98 = arguments.at8;
            device float* _100 = reinterpret_cast<device float*>(_98);
            long _102 = long(_96);
            float _104 = _100[_102];
            _106 = _104;
        }
        else
        {
            _106 = 0.0;
        }
        float _110 = arguments.at56;
        float _111 = _110 * _106;
        bool _112 = int(_34) < int(0u);
        uint _113 = _34 + _39;
        uint _114 = _112 ? _113 : _34;
        bool _115 = _114 < _39;
        bool _116 = !_115;
        if (_116)
        {
            ulong _119 = ulong(int(0u));
            ulong _121 = arguments.at0;
            uint _122 = kcc_device_cas_uint(_121, _119, 0u, 2u);
            bool _123 = _122 == 0u;
            if (_123)
            {
                uint _127 = arguments.at40;
                ulong _128 = ulong(int(1u));
                kcc_store_uint(_121, _128, _127);
                uint _130 = 2u + 0u;
                ulong _131 = ulong(int(_130));
                kcc_store_uint(_121, _131, _34);
                uint _133 = 2u + 2u;
                ulong _134 = ulong(int(_133));
                kcc_store_uint(_121, _134, _39);
            }
        }
        bool _136 = int(_34) < int(0u);
        uint _137 = _34 + _39;
        uint _138 = _136 ? _137 : _34;
        bool _139 = _138 < _39;
        float _155;
        if (_139)
        {
            ulong _143 = ulong(int(_138));
            ulong _145 = arguments.at16;
            ulong _146 = _143 * _145;
            ulong _147 = 0ul + _146;
            ulong _148 = _147 + 0ul;
            ulong _150 = arguments.at8;
            device float* _151 = reinterpret_cast<device float*>(_150);
            long _152 = long(_148);
            float _154 = _151[_152];
            _155 = _154;
        }
        else
        {
            _155 = 0.0;
        }
        float _156 = _111 * _155;
        bool _157 = int(_34) < int(0u);
        uint _158 = _34 + _39;
        uint _159 = _157 ? _158 : _34;
        bool _160 = _159 < _39;
        bool _161 = !_160;
        if (_161)
        {
            ulong _165 = ulong(int(0u));
            ulong _167 = arguments.at0;
            uint _168 = kcc_device_cas_uint(_167, _165, 0u, 3u);
            bool _169 = _168 == 0u;
            if (_169)
            {
                uint _173 = arguments.at40;
                ulong _174 = ulong(int(1u));
                kcc_store_uint(_167, _174, _173);
                uint _176 = 2u + 0u;
                ulong _177 = ulong(int(_176));
                kcc_store_uint(_167, _177, _34);
                uint _179 = 2u + 2u;
                ulong _180 = ulong(int(_179));
                kcc_store_uint(_167, _180, _39);
            }
        }
        bool _182 = int(_34) < int(0u);
        uint _183 = _34 + _39;
        uint _184 = _182 ? _183 : _34;
        bool _185 = _184 < _39;
        if (_185)
        {
            ulong _188 = ulong(int(_184));
            ulong _191 = arguments.at32;
            ulong _192 = _188 * _191;
            ulong _193 = 0ul + _192;
            ulong _194 = _193 + 0ul;
            ulong _196 = arguments.at24;
            device float* _197 = reinterpret_cast<device float*>(_196);
            long _198 = long(_194);
            _197[_198] = _156;
        }
    }
}

// metal/k0_scale_adjoint_strided.metal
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
    ulong at48;
    uint at56;
    uint at60;
    uint at64;
    uint at68;
    float at72;
    uint at76;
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
kernel void k0_scale_adjoint_strided(constant Arguments& arguments [[buffer(0)]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    uint _14 = gl_WorkGroupID.x;
    uint _16 = _14 * 256u;
    uint _17 = _16 + gl_LocalInvocationIndex;
    uint _26 = arguments.at64;
    bool _28 = _17 < _26;
    if (_28)
    {
        uint _33 = arguments.at60;
        uint _34 = _17 + _33;
        bool _36 = int(_34) < int(0u);
        uint _39 = arguments.at68;
        uint _40 = _34 + _39;
        uint _41 = _36 ? _40 : _34;
        bool _42 = _41 < _39;
        bool _43 = !_42;
        if (_43)
        {
            ulong _47 = ulong(int(0u));
            ulong _50 = arguments.at0;
            uint _61 = kcc_device_cas_uint(_50, _47, 0u, 1u);
            bool _62 = _61 == 0u;
            if (_62)
            {
                uint _67 = arguments.at56;
                ulong _68 = ulong(int(1u));
                kcc_store_uint(_50, _68, _67);
                uint _78 = 2u + 0u;
                ulong _79 = ulong(int(_78));
                kcc_store_uint(_50, _79, _34);
                uint _81 = 2u + 2u;
                ulong _82 = ulong(int(_81));
                kcc_store_uint(_50, _82, _39);
            }
        }
        bool _84 = int(_34) < int(0u);
        uint _85 = _34 + _39;
        uint _86 = _84 ? _85 : _34;
        bool _87 = _86 < _39;
        float _106;
        if (_87)
        {
            ulong _91 = ulong(int(_86));
            ulong _93 = arguments.at16;
            ulong _94 = _91 * _93;
            ulong _95 = 0ul + _94;
            ulong _96 = _95 + 0ul;
            ulong _98 = arguments.at8;
            device float* _100 = reinterpret_cast<device float*>(_98);
            long _102 = long(_96);
            float _104 = _100[_102];
            _106 = _104;
        }
        else
        {
            _106 = 0.0;
        }
        bool _107 = int(_34) < int(0u);
        uint _108 = _34 + _39;
        uint _109 = _107 ? _108 : _34;
        bool _110 = _109 < _39;
        bool _111 = !_110;
        if (_111)
        {
            ulong _114 = ulong(int(0u));
            ulong _116 = arguments.at0;
            uint _117 = kcc_device_cas_uint(_116, _114, 0u, 2u);
            bool _118 = _117 == 0u;
            if (_118)
            {
                uint _122 = arguments.at56;
                ulong _123 = ulong(int(1u));
                kcc_store_uint(_116, _123, _122);
                uint _125 = 2u + 0u;
                ulong _126 = ulong(int(_125));
                kcc_store_uint(_116, _126, _34);
                uint _128 = 2u + 2u;
                ulong _129 = ulong(int(_128));
                kcc_store_uint(_116, _129, _39);
            }
        }
        bool _131 = int(_34) < int(0u);
        uint _132 = _34 + _39;
        uint _133 = _131 ? _132 : _34;
        bool _134 = _133 < _39;
        float _150;
        if (_134)
        {
            ulong _138 = ulong(int(_133));
            ulong _140 = arguments.at16;
            ulong _141 = _138 * _140;
            ulong _142 = 0ul + _141;
            ulong _143 = _142 + 0ul;
            ulong _145 = arguments.at8;
            device float* _146 = reinterpret_cast<device float*>(_145);
            long _147 = long(_143);
            float _149 = _146[_147];
            _150 = _149;
        }
        else
        {
            _150 = 0.0;
        }
        bool _151 = int(_34) < int(0u);
        uint _152 = _34 + _39;
        uint _153 = _151 ? _152 : _34;
        bool _154 = _153 < _39;
        bool _155 = !_154;
        if (_155)
        {
            ulong _159 = ulong(int(0u));
            ulong _161 = arguments.at0;
            uint _162 = kcc_device_cas_uint(_161, _159, 0u, 3u);
            bool _163 = _162 == 0u;
            if (_163)
            {
                uint _167 = arguments.at56;
                ulong _168 = ulong(int(1u));
                kcc_store_uint(_161, _168, _167);
                uint _170 = 2u + 0u;
                ulong _171 = ulong(int(_170));
                kcc_store_uint(_161, _171, _34);
                uint _173 = 2u + 2u;
                ulong _174 = ulong(int(_173));
                kcc_store_uint(_161, _174, _39);
            }
        }
        bool _176 = int(_34) < int(0u);
        uint _177 = _34 + _39;
        uint _178 = _176 ? _177 : _34;
        bool _179 = _178 < _39;
        float _196;
        if (_179)
        {
            ulong _183 = ulong(int(_178));
            ulong _186 = arguments.at32;
            ulong _187 = _183 * _186;
            ulong _188 = 0ul + _187;
            ulong _189 = _188 + 0ul;
            ulong _191 = arguments.at24;
            device float* _192 = reinterpret_cast<device float*>(_191);
            long _193 = long(_189);
            float _195 = _192[_193];
            _196 = _195;
        }
        else
        {
            _196 = 0.0;
        }
        bool _197 = int(_34) < int(0u);
        uint _198 = _34 + _39;
        uint _199 = _197 ? _198 : _34;
        bool _200 = _199 < _39;
        if (_200)
        {
            ulong _203 = ulong(int(_199));
            ulong _205 = arguments.at32;
            ulong _206 = _203 * _205;
            ulong _207 = 0ul + _206;
            ulong _208 = _207 + 0ul;
            ulong _210 = arguments.at24;
            device float* _211 = reinterpret_cast<device float*>(_210);
            long _212 = long(_208);
            _211[_212] = 0.0;
        }
        float _217 = arguments.at72;
        float _218 = _217 * _106;
        bool _219 = _196 == 0.0;
        float _221 = _219 ? 0.0 : (_196 * _150);
        bool _222 = _196 == 0.0;
        float _223 = _196 * _218;
        float _224 = _222 ? 0.0 : _223;
        uint _227 = arguments.at76;
        bool _228 = _227 != 0u;
        if (_228)
        {
            bool _231 = int(_34) < int(0u);
            uint _232 = _34 + _39;
            uint _233 = _231 ? _232 : _34;
            bool _234 = _233 < _39;
            if (_234)
            {
                ulong _237 = ulong(int(_233));
                ulong _240 = arguments.at48;
                ulong _241 = _237 * _240;
                ulong _242 = 0ul + _241;
                ulong _243 = _242 + 0ul;
                ulong _246 = arguments.at40;
                float _254 = kcc_device_add_float(_246, _243, _224);
            }
        }
        bool _255 = _221 == 0.0;
        float _256 = _221 * _217;
        float _257 = _255 ? 0.0 : _256;
        bool _258 = _227 != 0u;
        if (_258)
        {
            bool _261 = int(_34) < int(0u);
            uint _262 = _34 + _39;
            uint _263 = _261 ? _262 : _34;
            bool _264 = _263 < _39;
            if (_264)
            {
                ulong _267 = ulong(int(_263));
                ulong _269 = arguments.at48;
                ulong _270 = _267 * _269;
                ulong _271 = 0ul + _270;
                ulong _272 = _271 + 0ul;
                ulong _274 = arguments.at40;
                float _275 = kcc_device_add_float(_274, _272, _257);
            }
        }
    }
}
