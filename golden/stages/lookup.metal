// metal/k0_lookup_dense.metal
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

static inline float kcc_shuffle_float(float x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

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
kernel void k0_lookup_dense(constant Arguments& arguments [[buffer(0)]], uint gl_SubgroupID [[simdgroup_index_in_threadgroup]], uint gl_SubgroupSize [[thread_execution_width]], uint gl_SubgroupInvocationID [[thread_index_in_simdgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    threadgroup float shared0[256];
    uint _17 = gl_SubgroupID * gl_SubgroupSize;
    uint _20 = _17 + gl_SubgroupInvocationID;
    uint _28 = arguments.at56;
    uint _30 = _28 + 1023u;
    uint _32 = _30 / 1024u;
    uint _33 = min(_32, 1024u);
    uint _38 = gl_WorkGroupID.x;
    bool _40 = _38 < _33;
    bool _438;
    if (_40)
    {
        uint _46 = arguments.at52;
        uint _49 = arguments.at64;
        ulong _53 = arguments.at8;
        ulong _56 = arguments.at24;
        uint _206;
        bool _204;
        float _205;
        bool _208;
        float _209;
        uint _210;
        bool _63 = true;
        float _64 = -0.0;
        uint _65 = _38;
        for (;;)
        {
            uint _66 = _65 * 1024u;
            uint _67 = _66 + _20;
            uint _68 = _66 + 1024u;
            bool _69 = _68 <= _28;
            if (_69)
            {
                uint _73 = _67 + _46;
                uint _74 = _67 + 256u;
                uint _75 = _74 + _46;
                uint _77 = _67 + 512u;
                uint _78 = _77 + _46;
                uint _80 = _67 + 768u;
                uint _81 = _80 + _46;
                ulong _82 = ulong(int(_73));
                device uint* _84 = reinterpret_cast<device uint*>(_53);
                long _86 = long(_82);
                uint _88 = _84[_86];
                ulong _89 = ulong(int(_75));
                long _90 = long(_89);
                uint _92 = _84[_90];
                ulong _93 = ulong(int(_78));
                long _94 = long(_93);
                uint _96 = _84[_94];
                ulong _97 = ulong(int(_81));
                long _98 = long(_97);
                uint _100 = _84[_98];
                bool _102 = int(_88) < int(0u);
                uint _103 = _88 + _49;
                uint _104 = _102 ? _103 : _88;
                bool _105 = _104 < _49;
                bool _106 = _63 && _105;
                bool _107 = int(_92) < int(0u);
                uint _108 = _92 + _49;
                uint _109 = _107 ? _108 : _92;
                bool _110 = _109 < _49;
                bool _111 = _106 && _110;
                bool _112 = int(_96) < int(0u);
                uint _113 = _96 + _49;
                uint _114 = _112 ? _113 : _96;
                bool _115 = _114 < _49;
                bool _116 = _111 && _115;
                bool _117 = int(_100) < int(0u);
                uint _118 = _100 + _49;
                uint _119 = _117 ? _118 : _100;
                bool _120 = _119 < _49;
                bool _121 = _116 && _120;
                float _132;
                if (_105)
                {
                    ulong _125 = ulong(int(_104));
                    device float* _127 = reinterpret_cast<device float*>(_56);
                    long _128 = long(_125);
                    float _130 = _127[_128];
                    _132 = _130;
                }
                else
                {
                    _132 = 0.0;
                }
                float _141;
                if (_110)
                {
                    ulong _136 = ulong(int(_109));
                    device float* _137 = reinterpret_cast<device float*>(_56);
                    long _138 = long(_136);
                    float _140 = _137[_138];
                    _141 = _140;
                }
                else
                {
                    _141 = 0.0;
                }
                float _150;
                if (_115)
                {
                    ulong _145 = ulong(int(_114));
                    device float* _146 = reinterpret_cast<device float*>(_56);
                    long _147 = long(_145);
                    float _149 = _146[_147];
                    _150 = _149;
                }
                else
                {
                    _150 = 0.0;
                }
                float _159;
                if (_120)
                {
                    ulong _154 = ulong(int(_119));
                    device float* _155 = reinterpret_cast<device float*>(_56);
                    long _156 = long(_154);
                    float _158 = _155[_156];
                    _159 = _158;
                }
                else
                {
                    _159 = 0.0;
                }
                float _161 = (_132 + _141) + _150;
                float _162 = _161 + _159;
                float _163 = _64 + _162;
                _204 = _121;
                _205 = _163;
            }
            else
            {
                bool _164 = _67 < _28;
                bool _202;
                float _203;
                if (_164)
                {
                    bool _185;
                    float _195;
                    uint _196;
                    bool _199;
                    float _200;
                    uint _201;
                    bool _172 = _63;
                    float _173 = _64;
                    uint _174 = _67;
                    for (;;)
                    {
                        uint _175 = _174 + _46;
                        ulong _176 = ulong(int(_175));
                        device uint* _177 = reinterpret_cast<device uint*>(_53);
                        long _178 = long(_176);
                        uint _180 = _177[_178];
                        bool _181 = int(_180) < int(0u);
                        uint _182 = _180 + _49;
                        uint _183 = _181 ? _182 : _180;
                        bool _184 = _183 < _49;
                        _185 = _172 && _184;
                        float _194;
                        if (_184)
                        {
                            ulong _189 = ulong(int(_183));
                            device float* _190 = reinterpret_cast<device float*>(_56);
                            long _191 = long(_189);
                            float _193 = _190[_191];
                            _194 = _193;
                        }
                        else
                        {
                            _194 = 0.0;
                        }
                        _195 = _173 + _194;
                        _196 = _174 + 256u;
                        uint _197 = _28 - _174;
                        bool _198 = 256u < _197;
                        if (_198)
                        {
                            _172 = _185;
                            _173 = _195;
                            _174 = _196;
                            continue;
                        }
                        else
                        {
                            _199 = _185;
                            _200 = _195;
                            _201 = _196;
                            break;
                        }
                    }
                    _202 = _199;
                    _203 = _200;
                }
                else
                {
                    _202 = _63;
                    _203 = _64;
                }
                _204 = _202;
                _205 = _203;
            }
            _206 = _65 + _33;
            bool _207 = _206 < _32;
            if (_207)
            {
                _63 = _204;
                _64 = _205;
                _65 = _206;
                continue;
            }
            else
            {
                _208 = _204;
                _209 = _205;
                _210 = _206;
                break;
            }
        }
        uint _211 = _20 ^ 1u;
        uint _214 = min(gl_SubgroupSize, 32u);
        uint _216 = _214 - 1u;
        uint _217 = ~_216;
        uint _218 = gl_SubgroupInvocationID & _217;
        uint _219 = _211 & _216;
        uint _220 = _218 | _219;
        float _228 = kcc_shuffle_float(_209, _220);
        float _229 = _209 + _228;
        uint _231 = _20 ^ 2u;
        uint _233 = _214 - 1u;
        uint _234 = ~_233;
        uint _235 = gl_SubgroupInvocationID & _234;
        uint _236 = _231 & _233;
        uint _237 = _235 | _236;
        float _238 = kcc_shuffle_float(_229, _237);
        float _239 = _229 + _238;
        uint _241 = _20 ^ 4u;
        uint _243 = _214 - 1u;
        uint _244 = ~_243;
        uint _245 = gl_SubgroupInvocationID & _244;
        uint _246 = _241 & _243;
        uint _247 = _245 | _246;
        float _248 = kcc_shuffle_float(_239, _247);
        float _249 = _239 + _248;
        bool _250 = int(8u) < int(_214);
        float _263;
        if (_250)
        {
            uint _254 = _20 ^ 8u;
            uint _256 = _214 - 1u;
            uint _257 = ~_256;
            uint _258 = gl_SubgroupInvocationID & _257;
            uint _259 = _254 & _256;
            uint _260 = _258 | _259;
            float _261 = kcc_shuffle_float(_249, _260);
            float _262 = _249 + _261;
            _263 = _262;
        }
        else
        {
            _263 = _249;
        }
        bool _265 = int(16u) < int(_214);
        float _278;
        if (_265)
        {
            uint _269 = _20 ^ 16u;
            uint _271 = _214 - 1u;
            uint _272 = ~_271;
            uint _273 = gl_SubgroupInvocationID & _272;
            uint _274 = _269 & _271;
            uint _275 = _273 | _274;
            float _276 = kcc_shuffle_float(_263, _275);
            float _277 = _263 + _276;
            _278 = _277;
        }
        else
        {
            _278 = _263;
        }
        uint _279 = _20 / _214;
        uint _281 = _214 + 4294967295u;
        uint _282 = _20 & _281;
        bool _283 = _282 == _281;
        if (_283)
        {
            shared0[_279] = _278;
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        float _290 = shared0[0u];
        bool _291 = int(_214) <= int(32u);
        float _318;
        if (_291)
        {
            float _296 = shared0[1u];
            float _297 = _290 + _296;
            float _299 = shared0[2u];
            float _300 = _297 + _299;
            float _302 = shared0[3u];
            float _303 = _300 + _302;
            float _305 = shared0[4u];
            float _306 = _303 + _305;
            float _309 = shared0[5u];
            float _310 = _306 + _309;
            float _313 = shared0[6u];
            float _314 = _310 + _313;
            float _316 = shared0[7u];
            float _317 = _314 + _316;
            _318 = _317;
        }
        else
        {
            _318 = _290;
        }
        bool _319 = int(_214) <= int(16u);
        float _353;
        if (_319)
        {
            float _324 = shared0[8u];
            float _325 = _318 + _324;
            float _328 = shared0[9u];
            float _329 = _325 + _328;
            float _331 = shared0[10u];
            float _332 = _329 + _331;
            float _335 = shared0[11u];
            float _336 = _332 + _335;
            float _339 = shared0[12u];
            float _340 = _336 + _339;
            float _343 = shared0[13u];
            float _344 = _340 + _343;
            float _347 = shared0[14u];
            float _348 = _344 + _347;
            float _351 = shared0[15u];
            float _352 = _348 + _351;
            _353 = _352;
        }
        else
        {
            _353 = _318;
        }
        bool _354 = int(_214) <= int(8u);
        float _421;
        if (_354)
        {
            float _359 = shared0[16u];
            float _360 = _353 + _359;
            float _363 = shared0[17u];
            float _364 = _360 + _363;
            float _367 = shared0[18u];
            float _368 = _364 + _367;
            float _371 = shared0[19u];
            float _372 = _368 + _371;
            float _375 = shared0[20u];
            float _376 = _372 + _375;
            float _379 = shared0[21u];
            float _380 = _376 + _379;
            float _383 = shared0[22u];
            float _384 = _380 + _383;
            float _387 = shared0[23u];
            float _388 = _384 + _387;
            float _391 = shared0[24u];
            float _392 = _388 + _391;
            float _395 = shared0[25u];
            float _396 = _392 + _395;
            float _399 = shared0[26u];
            float _400 = _396 + _399;
            float _403 = shared0[27u];
            float _404 = _400 + _403;
            float _407 = shared0[28u];
            float _408 = _404 + _407;
            float _411 = shared0[29u];
            float _412 = _408 + _411;
            float _415 = shared0[30u];
            float _416 = _412 + _415;
            float _419 = shared0[31u];
            float _420 = _416 + _419;
            _421 = _420;
        }
        else
        {
            _421 = _353;
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        bool _422 = _20 == 0u;
        bool _423 = _421 != (-0.0);
        bool _424 = _422 && _423;
        if (_424)
        {
            ulong _427 = ulong(int(0u));
            ulong _429 = arguments.at40;
            float _437 = kcc_device_add_float(_429, _427, _421);
        }
        _438 = _208;
    }
    else
    {
        _438 = true;
    }
    if (!_438)
    {
        if (_40)
        {
            uint _445 = arguments.at52;
            uint _447 = arguments.at64;
            uint _449 = arguments.at48;
            ulong _451 = arguments.at8;
            ulong _453 = arguments.at0;
            uint _608;
            uint _610;
            uint _458 = _38;
            for (;;)
            {
                uint _459 = _458 * 1024u;
                uint _460 = _459 + _20;
                uint _461 = _459 + 1024u;
                bool _462 = _461 <= _28;
                if (_462)
                {
                    uint _466 = _460 + _445;
                    uint _467 = _460 + 256u;
                    uint _468 = _467 + _445;
                    uint _469 = _460 + 512u;
                    uint _470 = _469 + _445;
                    uint _471 = _460 + 768u;
                    uint _472 = _471 + _445;
                    ulong _473 = ulong(int(_466));
                    device uint* _474 = reinterpret_cast<device uint*>(_451);
                    long _475 = long(_473);
                    uint _477 = _474[_475];
                    ulong _478 = ulong(int(_468));
                    long _479 = long(_478);
                    uint _481 = _474[_479];
                    ulong _482 = ulong(int(_470));
                    long _483 = long(_482);
                    uint _485 = _474[_483];
                    ulong _486 = ulong(int(_472));
                    long _487 = long(_486);
                    uint _489 = _474[_487];
                    bool _490 = int(_477) < int(0u);
                    uint _491 = _477 + _447;
                    uint _492 = _490 ? _491 : _477;
                    bool _493 = _447 <= _492;
                    if (_493)
                    {
                        ulong _496 = ulong(int(0u));
                        uint _505 = kcc_device_cas_uint(_453, _496, 0u, 1u);
                        bool _506 = _505 == 0u;
                        if (_506)
                        {
                            ulong _509 = ulong(int(1u));
                            kcc_store_uint(_453, _509, _449);
                            ulong _518 = ulong(int(2u));
                            kcc_store_uint(_453, _518, _477);
                            ulong _520 = ulong(int(4u));
                            kcc_store_uint(_453, _520, _447);
                        }
                    }
                    bool _522 = int(_481) < int(0u);
                    uint _523 = _481 + _447;
                    uint _524 = _522 ? _523 : _481;
                    bool _525 = _447 <= _524;
                    if (_525)
                    {
                        ulong _528 = ulong(int(0u));
                        uint _529 = kcc_device_cas_uint(_453, _528, 0u, 1u);
                        bool _530 = _529 == 0u;
                        if (_530)
                        {
                            ulong _533 = ulong(int(1u));
                            kcc_store_uint(_453, _533, _449);
                            ulong _535 = ulong(int(2u));
                            kcc_store_uint(_453, _535, _481);
                            ulong _537 = ulong(int(4u));
                            kcc_store_uint(_453, _537, _447);
                        }
                    }
                    bool _539 = int(_485) < int(0u);
                    uint _540 = _485 + _447;
                    uint _541 = _539 ? _540 : _485;
                    bool _542 = _447 <= _541;
                    if (_542)
                    {
                        ulong _545 = ulong(int(0u));
                        uint _546 = kcc_device_cas_uint(_453, _545, 0u, 1u);
                        bool _547 = _546 == 0u;
                        if (_547)
                        {
                            ulong _550 = ulong(int(1u));
                            kcc_store_uint(_453, _550, _449);
                            ulong _552 = ulong(int(2u));
                            kcc_store_uint(_453, _552, _485);
                            ulong _554 = ulong(int(4u));
                            kcc_store_uint(_453, _554, _447);
                        }
                    }
                    bool _556 = int(_489) < int(0u);
                    uint _557 = _489 + _447;
                    uint _558 = _556 ? _557 : _489;
                    bool _559 = _447 <= _558;
                    if (_559)
                    {
                        ulong _562 = ulong(int(0u));
                        uint _563 = kcc_device_cas_uint(_453, _562, 0u, 1u);
                        bool _564 = _563 == 0u;
                        if (_564)
                        {
                            ulong _567 = ulong(int(1u));
                            kcc_store_uint(_453, _567, _449);
                            ulong _569 = ulong(int(2u));
                            kcc_store_uint(_453, _569, _489);
                            ulong _571 = ulong(int(4u));
                            kcc_store_uint(_453, _571, _447);
                        }
                    }
                }
                else
                {
                    bool _573 = _460 < _28;
                    if (_573)
                    {
                        uint _604;
                        uint _607;
                        uint _580 = _460;
                        for (;;)
                        {
                            uint _581 = _580 + _445;
                            ulong _582 = ulong(int(_581));
                            device uint* _583 = reinterpret_cast<device uint*>(_451);
                            long _584 = long(_582);
                            uint _586 = _583[_584];
                            bool _587 = int(_586) < int(0u);
                            uint _588 = _586 + _447;
                            uint _589 = _587 ? _588 : _586;
                            bool _590 = _447 <= _589;
                            if (_590)
                            {
                                ulong _593 = ulong(int(0u));
                                uint _594 = kcc_device_cas_uint(_453, _593, 0u, 1u);
                                bool _595 = _594 == 0u;
                                if (_595)
                                {
                                    ulong _598 = ulong(int(1u));
                                    kcc_store_uint(_453, _598, _449);
                                    ulong _600 = ulong(int(2u));
                                    kcc_store_uint(_453, _600, _586);
                                    ulong _602 = ulong(int(4u));
                                    kcc_store_uint(_453, _602, _447);
                                }
                            }
                            _604 = _580 + 256u;
                            uint _605 = _28 - _580;
                            bool _606 = 256u < _605;
                            if (_606)
                            {
                                _580 = _604;
                                continue;
                            }
                            else
                            {
                                _607 = _604;
                                break;
                            }
                        }
                    }
                }
                _608 = _458 + _33;
                bool _609 = _608 < _32;
                if (_609)
                {
                    _458 = _608;
                    continue;
                }
                else
                {
                    _610 = _608;
                    break;
                }
            }
        }
    }
}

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

static inline float kcc_shuffle_float(float x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_lookup_strided(constant Arguments& arguments [[buffer(0)]], uint gl_SubgroupID [[simdgroup_index_in_threadgroup]], uint gl_SubgroupSize [[thread_execution_width]], uint gl_SubgroupInvocationID [[thread_index_in_simdgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    threadgroup float shared0[256];
    uint _17 = gl_SubgroupID * gl_SubgroupSize;
    uint _20 = _17 + gl_SubgroupInvocationID;
    uint _28 = arguments.at56;
    uint _30 = _28 + 255u;
    uint _31 = _30 / 256u;
    uint _33 = min(_31, 1024u);
    uint _38 = gl_WorkGroupID.x;
    bool _40 = _38 < _33;
    if (_40)
    {
        uint _45 = arguments.at52;
        ulong _49 = arguments.at16;
        uint _52 = arguments.at64;
        uint _55 = arguments.at48;
        ulong _58 = arguments.at32;
        ulong _61 = arguments.at8;
        ulong _64 = arguments.at0;
        ulong _67 = arguments.at24;
        uint _138;
        float _137;
        float _140;
        uint _141;
        float _73 = -0.0;
        uint _74 = _38;
        for (;;)
        {
            uint _75 = _74 * 256u;
            uint _76 = _75 + _20;
            bool _77 = _76 < _28;
            if (_77)
            {
                uint _81 = _76 + _45;
                ulong _82 = ulong(int(_81));
                ulong _83 = _82 * _49;
                device uint* _85 = reinterpret_cast<device uint*>(_61);
                long _87 = long(_83);
                uint _89 = _85[_87];
                bool _90 = int(_89) < int(0u);
                uint _91 = _89 + _52;
                uint _92 = _90 ? _91 : _89;
                bool _93 = _92 < _52;
                bool _94 = _52 <= _92;
                if (_94)
                {
                    ulong _97 = ulong(int(0u));
                    uint _107 = kcc_device_cas_uint(_64, _97, 0u, 1u);
                    bool _108 = _107 == 0u;
                    if (_108)
                    {
                        ulong _111 = ulong(int(1u));
                        kcc_store_uint(_64, _111, _55);
                        ulong _120 = ulong(int(2u));
                        kcc_store_uint(_64, _120, _89);
                        ulong _122 = ulong(int(4u));
                        kcc_store_uint(_64, _122, _52);
                    }
                }
                float _135;
                if (_93)
                {
                    ulong _127 = ulong(int(_92));
                    ulong _128 = _127 * _58;
                    device float* _130 = reinterpret_cast<device float*>(_67);
                    long _131 = long(_128);
                    float _133 = _130[_131];
                    _135 = _133;
                }
                else
                {
                    _135 = 0.0;
                }
                _137 = _73 + _135;
            }
            else
            {
                _137 = _73;
            }
            _138 = _74 + _33;
            bool _139 = _138 < _31;
            if (_139)
            {
                _73 = _137;
                _74 = _138;
                continue;
            }
            else
            {
                _140 = _137;
                _141 = _138;
                break;
            }
        }
        uint _142 = _20 ^ 1u;
        uint _145 = min(gl_SubgroupSize, 32u);
        uint _147 = _145 - 1u;
        uint _148 = ~_147;
        uint _149 = gl_SubgroupInvocationID & _148;
        uint _150 = _142 & _147;
        uint _151 = _149 | _150;
        float _158 = kcc_shuffle_float(_140, _151);
        float _159 = _140 + _158;
        uint _160 = _20 ^ 2u;
        uint _162 = _145 - 1u;
        uint _163 = ~_162;
        uint _164 = gl_SubgroupInvocationID & _163;
        uint _165 = _160 & _162;
        uint _166 = _164 | _165;
        float _167 = kcc_shuffle_float(_159, _166);
        float _168 = _159 + _167;
        uint _169 = _20 ^ 4u;
        uint _171 = _145 - 1u;
        uint _172 = ~_171;
        uint _173 = gl_SubgroupInvocationID & _172;
        uint _174 = _169 & _171;
        uint _175 = _173 | _174;
        float _176 = kcc_shuffle_float(_168, _175);
        float _177 = _168 + _176;
        bool _178 = int(8u) < int(_145);
        float _191;
        if (_178)
        {
            uint _182 = _20 ^ 8u;
            uint _184 = _145 - 1u;
            uint _185 = ~_184;
            uint _186 = gl_SubgroupInvocationID & _185;
            uint _187 = _182 & _184;
            uint _188 = _186 | _187;
            float _189 = kcc_shuffle_float(_177, _188);
            float _190 = _177 + _189;
            _191 = _190;
        }
        else
        {
            _191 = _177;
        }
        bool _193 = int(16u) < int(_145);
        float _206;
        if (_193)
        {
            uint _197 = _20 ^ 16u;
            uint _199 = _145 - 1u;
            uint _200 = ~_199;
            uint _201 = gl_SubgroupInvocationID & _200;
            uint _202 = _197 & _199;
            uint _203 = _201 | _202;
            float _204 = kcc_shuffle_float(_191, _203);
            float _205 = _191 + _204;
            _206 = _205;
        }
        else
        {
            _206 = _191;
        }
        uint _207 = _20 / _145;
        uint _209 = _145 + 4294967295u;
        uint _210 = _20 & _209;
        bool _211 = _210 == _209;
        if (_211)
        {
            shared0[_207] = _206;
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        float _218 = shared0[0u];
        bool _219 = int(_145) <= int(32u);
        float _245;
        if (_219)
        {
            float _224 = shared0[1u];
            float _225 = _218 + _224;
            float _227 = shared0[2u];
            float _228 = _225 + _227;
            float _230 = shared0[3u];
            float _231 = _228 + _230;
            float _233 = shared0[4u];
            float _234 = _231 + _233;
            float _237 = shared0[5u];
            float _238 = _234 + _237;
            float _240 = shared0[6u];
            float _241 = _238 + _240;
            float _243 = shared0[7u];
            float _244 = _241 + _243;
            _245 = _244;
        }
        else
        {
            _245 = _218;
        }
        bool _246 = int(_145) <= int(16u);
        float _280;
        if (_246)
        {
            float _251 = shared0[8u];
            float _252 = _245 + _251;
            float _255 = shared0[9u];
            float _256 = _252 + _255;
            float _258 = shared0[10u];
            float _259 = _256 + _258;
            float _262 = shared0[11u];
            float _263 = _259 + _262;
            float _266 = shared0[12u];
            float _267 = _263 + _266;
            float _270 = shared0[13u];
            float _271 = _267 + _270;
            float _274 = shared0[14u];
            float _275 = _271 + _274;
            float _278 = shared0[15u];
            float _279 = _275 + _278;
            _280 = _279;
        }
        else
        {
            _280 = _245;
        }
        bool _281 = int(_145) <= int(8u);
        float _348;
        if (_281)
        {
            float _286 = shared0[16u];
            float _287 = _280 + _286;
            float _290 = shared0[17u];
            float _291 = _287 + _290;
            float _294 = shared0[18u];
            float _295 = _291 + _294;
            float _298 = shared0[19u];
            float _299 = _295 + _298;
            float _302 = shared0[20u];
            float _303 = _299 + _302;
            float _306 = shared0[21u];
            float _307 = _303 + _306;
            float _310 = shared0[22u];
            float _311 = _307 + _310;
            float _314 = shared0[23u];
            float _315 = _311 + _314;
            float _318 = shared0[24u];
            float _319 = _315 + _318;
            float _322 = shared0[25u];
            float _323 = _319 + _322;
            float _326 = shared0[26u];
            float _327 = _323 + _326;
            float _330 = shared0[27u];
            float _331 = _327 + _330;
            float _334 = shared0[28u];
            float _335 = _331 + _334;
            float _338 = shared0[29u];
            float _339 = _335 + _338;
            float _342 = shared0[30u];
            float _343 = _339 + _342;
            float _346 = shared0[31u];
            float _347 = _343 + _346;
            _348 = _347;
        }
        else
        {
            _348 = _280;
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        bool _349 = _20 == 0u;
        bool _350 = _348 != (-0.0);
        bool _351 = _349 && _350;
        if (_351)
        {
            ulong _355 = arguments.at40;
            float _363 = kcc_device_add_float(_355, 0ul, _348);
        }
    }
}

// metal/k0_lookup_adjoint_dense.metal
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

static inline uint kcc_shuffle_uint(uint x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline float kcc_shuffle_float(float x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline uint kcc_threadgroup_cas_uint(threadgroup uint* place, uint expected, uint value)
{
    threadgroup atomic_uint* cell = reinterpret_cast<threadgroup atomic_uint*>(place);
    uint found = expected;
    // The weak form is all there is, and it may fail although the values match.
    while (!atomic_compare_exchange_weak_explicit(cell, &found, value, memory_order_relaxed, memory_order_relaxed)
           && found == expected) {}
    return found;
}
static inline uint kcc_threadgroup_cas_uint(threadgroup uint& place, uint expected, uint value)
{
    return kcc_threadgroup_cas_uint(&place, expected, value);
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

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
kernel void k0_lookup_adjoint_dense(constant Arguments& arguments [[buffer(0)]], uint gl_SubgroupID [[simdgroup_index_in_threadgroup]], uint gl_SubgroupSize [[thread_execution_width]], uint gl_SubgroupInvocationID [[thread_index_in_simdgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    threadgroup uint shared0[4096];
    uint _12 = gl_SubgroupID * gl_SubgroupSize;
    uint _15 = _12 + gl_SubgroupInvocationID;
    uint _27 = arguments.at56;
    uint _29 = _27 + 1023u;
    uint _31 = _29 / 1024u;
    uint _32 = min(_31, 1024u);
    uint _37 = gl_WorkGroupID.x;
    bool _39 = _37 < _32;
    bool _662;
    if (_39)
    {
        uint _45 = arguments.at64;
        uint _47 = uint(min(int(_45), int(4097u)));
        uint _48 = uint(min(int(_47), int(4097u)));
        bool _49 = int(_48) <= int(4096u);
        uint _51 = _49 ? _48 : 0u;
        bool _53 = int(_51) <= int(2048u);
        uint _56 = _53 ? 2u : 1u;
        bool _57 = int(_51) <= int(1024u);
        uint _59 = _57 ? 4u : _56;
        bool _61 = int(_51) <= int(512u);
        uint _62 = _61 ? 8u : _59;
        bool _64 = int(_51) <= int(256u);
        uint _66 = _64 ? 16u : _62;
        bool _68 = int(_51) <= int(128u);
        uint _70 = _68 ? 32u : _66;
        uint _71 = _51 * _70;
        bool _72 = int(_15) < int(_71);
        if (_72)
        {
            uint _79;
            _79 = _15;
            uint _83;
            uint _86;
            for (;;)
            {
                shared0[_79] = 2147483648u;
                _83 = _79 + 256u;
                uint _84 = _71 - _79;
                bool _85 = 256u < _84;
                if (_85)
                {
                    _79 = _83;
                    continue;
                }
                else
                {
                    _86 = _83;
                    break;
                }
            }
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        uint _90 = arguments.at52;
        uint _93 = arguments.at68;
        uint _95 = min(gl_SubgroupSize, 32u);
        ulong _98 = arguments.at8;
        ulong _101 = arguments.at24;
        ulong _103 = arguments.at32;
        bool _169;
        uint _614;
        bool _616;
        uint _617;
        bool _109 = true;
        uint _110 = _37;
        for (;;)
        {
            uint _111 = _110 * 1024u;
            uint _112 = _111 + _15;
            bool _113 = _112 < _27;
            uint _115 = _27 + 4294967295u;
            uint _116 = min(_112, _115);
            uint _117 = _116 + _90;
            uint _118 = _112 + 256u;
            bool _119 = _118 < _27;
            uint _120 = min(_118, _115);
            uint _121 = _120 + _90;
            uint _122 = _112 + 512u;
            bool _123 = _122 < _27;
            uint _124 = min(_122, _115);
            uint _125 = _124 + _90;
            uint _127 = _112 + 768u;
            bool _128 = _127 < _27;
            uint _129 = min(_127, _115);
            uint _130 = _129 + _90;
            ulong _131 = ulong(int(_117));
            device uint* _133 = reinterpret_cast<device uint*>(_98);
            long _135 = long(_131);
            uint _137 = _133[_135];
            ulong _138 = ulong(int(_121));
            long _139 = long(_138);
            uint _141 = _133[_139];
            ulong _142 = ulong(int(_125));
            long _143 = long(_142);
            uint _145 = _133[_143];
            ulong _146 = ulong(int(_130));
            long _147 = long(_146);
            uint _149 = _133[_147];
            bool _150 = int(_137) < int(0u);
            uint _151 = _137 + _45;
            uint _152 = _150 ? _151 : _137;
            bool _153 = _152 < _45;
            bool _154 = _109 && _153;
            bool _155 = int(_141) < int(0u);
            uint _156 = _141 + _45;
            uint _157 = _155 ? _156 : _141;
            bool _158 = _157 < _45;
            bool _159 = _154 && _158;
            bool _160 = int(_145) < int(0u);
            uint _161 = _145 + _45;
            uint _162 = _160 ? _161 : _145;
            bool _163 = _162 < _45;
            bool _164 = _159 && _163;
            bool _165 = int(_149) < int(0u);
            uint _166 = _149 + _45;
            uint _167 = _165 ? _166 : _149;
            bool _168 = _167 < _45;
            _169 = _164 && _168;
            ulong _170 = ulong(int(0u));
            device float* _173 = reinterpret_cast<device float*>(_101);
            long _174 = long(_170);
            float _176 = _173[_174];
            bool _177 = _93 != 0u;
            if (_177)
            {
                bool _180 = int(4096u) < int(_48);
                bool _181 = int(_70) < int(32u);
                bool _182 = _180 || _181;
                bool _183 = _113 && _153;
                uint _184 = _183 ? _152 : 4294967295u;
                uint _185 = _95 + 4294967295u;
                uint _186 = _15 & _185;
                uint _267;
                float _268;
                if (_182)
                {
                    uint _190 = _186 + 1u;
                    bool _191 = int(_190) < int(_95);
                    bool _192 = _184 != 4294967295u;
                    bool _193 = _191 && _192;
                    uint _195 = _95 - 1u;
                    uint _196 = ~_195;
                    uint _197 = gl_SubgroupInvocationID & _196;
                    uint _198 = _190 & _195;
                    uint _199 = _197 | _198;
                    uint _207 = kcc_shuffle_uint(_184, _199);
                    bool _208 = _184 == _207;
                    bool _209 = _193 && _208;
                    bool _210 = simd_any(_209);
                    uint _265;
                    float _266;
                    if (_210)
                    {
                        bool _214 = _186 != 0u;
                        uint _215 = _186 + 4294967295u;
                        uint _217 = _95 - 1u;
                        uint _218 = ~_217;
                        uint _219 = gl_SubgroupInvocationID & _218;
                        uint _220 = _215 & _217;
                        uint _221 = _219 | _220;
                        uint _222 = kcc_shuffle_uint(_184, _221);
                        bool _223 = _184 == _222;
                        bool _224 = _214 && _223;
                        uint _225 = _224 ? 4294967295u : _184;
                        float _230;
                        bool _231;
                        uint _232;
                        _230 = _176;
                        _231 = _209;
                        _232 = 1u;
                        float _249;
                        bool _259;
                        uint _260;
                        float _262;
                        bool _263;
                        uint _264;
                        for (;;)
                        {
                            uint _233 = _186 + _232;
                            uint _235 = _95 - 1u;
                            uint _236 = ~_235;
                            uint _237 = gl_SubgroupInvocationID & _236;
                            uint _238 = _233 & _235;
                            uint _239 = _237 | _238;
                            float _247 = kcc_shuffle_float(_230, _239);
                            float _248 = _230 + _247;
                            _249 = _231 ? _248 : _230;
                            uint _250 = uint(_231);
                            uint _252 = _95 - 1u;
                            uint _253 = ~_252;
                            uint _254 = gl_SubgroupInvocationID & _253;
                            uint _255 = _233 & _252;
                            uint _256 = _254 | _255;
                            uint _257 = kcc_shuffle_uint(_250, _256);
                            bool _258 = _257 != 0u;
                            _259 = _231 && _258;
                            _260 = _232 * 2u;
                            bool _261 = simd_any(_259);
                            if (_261)
                            {
                                _230 = _249;
                                _231 = _259;
                                _232 = _260;
                                continue;
                            }
                            else
                            {
                                _262 = _249;
                                _263 = _259;
                                _264 = _260;
                                break;
                            }
                        }
                        _265 = _225;
                        _266 = _262;
                    }
                    else
                    {
                        _265 = _184;
                        _266 = _176;
                    }
                    _267 = _265;
                    _268 = _266;
                }
                else
                {
                    _267 = _184;
                    _268 = _176;
                }
                bool _269 = _267 != 4294967295u;
                bool _270 = _49 && _269;
                if (_270)
                {
                    uint _274 = uint(int(_15) >> int(5u));
                    uint _275 = _15 + _274;
                    uint _276 = _267 * _70;
                    uint _277 = _70 + 4294967295u;
                    uint _278 = _275 & _277;
                    uint _279 = _276 + _278;
                    uint _281 = shared0[_279];
                    uint _286;
                    _286 = _281;
                    uint _298;
                    uint _300;
                    for (;;)
                    {
                        float _287 = as_type<float>(_286);
                        float _288 = _287 + _268;
                        uint _289 = as_type<uint>(_288);
                        _298 = kcc_threadgroup_cas_uint(shared0[_279], _286, _289);
                        bool _299 = _298 != _286;
                        if (_299)
                        {
                            _286 = _298;
                            continue;
                        }
                        else
                        {
                            _300 = _298;
                            break;
                        }
                    }
                }
                if (_180)
                {
                    if (_269)
                    {
                        float _313 = kcc_device_add_float(_103, ulong(int(_267)), _268);
                    }
                }
                bool _314 = _119 && _158;
                uint _315 = _314 ? _157 : 4294967295u;
                uint _382;
                float _383;
                if (_182)
                {
                    uint _319 = _186 + 1u;
                    bool _320 = int(_319) < int(_95);
                    bool _321 = _315 != 4294967295u;
                    bool _322 = _320 && _321;
                    uint _324 = _95 - 1u;
                    uint _325 = ~_324;
                    uint _326 = gl_SubgroupInvocationID & _325;
                    uint _327 = _319 & _324;
                    uint _328 = _326 | _327;
                    uint _329 = kcc_shuffle_uint(_315, _328);
                    bool _330 = _315 == _329;
                    bool _331 = _322 && _330;
                    bool _332 = simd_any(_331);
                    uint _380;
                    float _381;
                    if (_332)
                    {
                        bool _336 = _186 != 0u;
                        uint _337 = _186 + 4294967295u;
                        uint _339 = _95 - 1u;
                        uint _340 = ~_339;
                        uint _341 = gl_SubgroupInvocationID & _340;
                        uint _342 = _337 & _339;
                        uint _343 = _341 | _342;
                        uint _344 = kcc_shuffle_uint(_315, _343);
                        bool _345 = _315 == _344;
                        bool _346 = _336 && _345;
                        uint _347 = _346 ? 4294967295u : _315;
                        float _352;
                        bool _353;
                        uint _354;
                        _352 = _176;
                        _353 = _331;
                        _354 = 1u;
                        float _364;
                        bool _374;
                        uint _375;
                        float _377;
                        bool _378;
                        uint _379;
                        for (;;)
                        {
                            uint _355 = _186 + _354;
                            uint _357 = _95 - 1u;
                            uint _358 = ~_357;
                            uint _359 = gl_SubgroupInvocationID & _358;
                            uint _360 = _355 & _357;
                            uint _361 = _359 | _360;
                            float _362 = kcc_shuffle_float(_352, _361);
                            float _363 = _352 + _362;
                            _364 = _353 ? _363 : _352;
                            uint _365 = uint(_353);
                            uint _367 = _95 - 1u;
                            uint _368 = ~_367;
                            uint _369 = gl_SubgroupInvocationID & _368;
                            uint _370 = _355 & _367;
                            uint _371 = _369 | _370;
                            uint _372 = kcc_shuffle_uint(_365, _371);
                            bool _373 = _372 != 0u;
                            _374 = _353 && _373;
                            _375 = _354 * 2u;
                            bool _376 = simd_any(_374);
                            if (_376)
                            {
                                _352 = _364;
                                _353 = _374;
                                _354 = _375;
                                continue;
                            }
                            else
                            {
                                _377 = _364;
                                _378 = _374;
                                _379 = _375;
                                break;
                            }
                        }
                        _380 = _347;
                        _381 = _377;
                    }
                    else
                    {
                        _380 = _315;
                        _381 = _176;
                    }
                    _382 = _380;
                    _383 = _381;
                }
                else
                {
                    _382 = _315;
                    _383 = _176;
                }
                bool _384 = _382 != 4294967295u;
                bool _385 = _49 && _384;
                if (_385)
                {
                    uint _388 = uint(int(_15) >> int(5u));
                    uint _389 = _15 + _388;
                    uint _390 = _382 * _70;
                    uint _391 = _70 + 4294967295u;
                    uint _392 = _389 & _391;
                    uint _393 = _390 + _392;
                    uint _395 = shared0[_393];
                    uint _400;
                    _400 = _395;
                    uint _405;
                    uint _407;
                    for (;;)
                    {
                        float _401 = as_type<float>(_400);
                        float _402 = _401 + _383;
                        uint _403 = as_type<uint>(_402);
                        _405 = kcc_threadgroup_cas_uint(shared0[_393], _400, _403);
                        bool _406 = _405 != _400;
                        if (_406)
                        {
                            _400 = _405;
                            continue;
                        }
                        else
                        {
                            _407 = _405;
                            break;
                        }
                    }
                }
                if (_180)
                {
                    if (_384)
                    {
                        float _413 = kcc_device_add_float(_103, ulong(int(_382)), _383);
                    }
                }
                bool _414 = _123 && _163;
                uint _415 = _414 ? _162 : 4294967295u;
                uint _482;
                float _483;
                if (_182)
                {
                    uint _419 = _186 + 1u;
                    bool _420 = int(_419) < int(_95);
                    bool _421 = _415 != 4294967295u;
                    bool _422 = _420 && _421;
                    uint _424 = _95 - 1u;
                    uint _425 = ~_424;
                    uint _426 = gl_SubgroupInvocationID & _425;
                    uint _427 = _419 & _424;
                    uint _428 = _426 | _427;
                    uint _429 = kcc_shuffle_uint(_415, _428);
                    bool _430 = _415 == _429;
                    bool _431 = _422 && _430;
                    bool _432 = simd_any(_431);
                    uint _480;
                    float _481;
                    if (_432)
                    {
                        bool _436 = _186 != 0u;
                        uint _437 = _186 + 4294967295u;
                        uint _439 = _95 - 1u;
                        uint _440 = ~_439;
                        uint _441 = gl_SubgroupInvocationID & _440;
                        uint _442 = _437 & _439;
                        uint _443 = _441 | _442;
                        uint _444 = kcc_shuffle_uint(_415, _443);
                        bool _445 = _415 == _444;
                        bool _446 = _436 && _445;
                        uint _447 = _446 ? 4294967295u : _415;
                        float _452;
                        bool _453;
                        uint _454;
                        _452 = _176;
                        _453 = _431;
                        _454 = 1u;
                        float _464;
                        bool _474;
                        uint _475;
                        float _477;
                        bool _478;
                        uint _479;
                        for (;;)
                        {
                            uint _455 = _186 + _454;
                            uint _457 = _95 - 1u;
                            uint _458 = ~_457;
                            uint _459 = gl_SubgroupInvocationID & _458;
                            uint _460 = _455 & _457;
                            uint _461 = _459 | _460;
                            float _462 = kcc_shuffle_float(_452, _461);
                            float _463 = _452 + _462;
                            _464 = _453 ? _463 : _452;
                            uint _465 = uint(_453);
                            uint _467 = _95 - 1u;
                            uint _468 = ~_467;
                            uint _469 = gl_SubgroupInvocationID & _468;
                            uint _470 = _455 & _467;
                            uint _471 = _469 | _470;
                            uint _472 = kcc_shuffle_uint(_465, _471);
                            bool _473 = _472 != 0u;
                            _474 = _453 && _473;
                            _475 = _454 * 2u;
                            bool _476 = simd_any(_474);
                            if (_476)
                            {
                                _452 = _464;
                                _453 = _474;
                                _454 = _475;
                                continue;
                            }
                            else
                            {
                                _477 = _464;
                                _478 = _474;
                                _479 = _475;
                                break;
                            }
                        }
                        _480 = _447;
                        _481 = _477;
                    }
                    else
                    {
                        _480 = _415;
                        _481 = _176;
                    }
                    _482 = _480;
                    _483 = _481;
                }
                else
                {
                    _482 = _415;
                    _483 = _176;
                }
                bool _484 = _482 != 4294967295u;
                bool _485 = _49 && _484;
                if (_485)
                {
                    uint _488 = uint(int(_15) >> int(5u));
                    uint _489 = _15 + _488;
                    uint _490 = _482 * _70;
                    uint _491 = _70 + 4294967295u;
                    uint _492 = _489 & _491;
                    uint _493 = _490 + _492;
                    uint _495 = shared0[_493];
                    uint _500;
                    _500 = _495;
                    uint _505;
                    uint _507;
                    for (;;)
                    {
                        float _501 = as_type<float>(_500);
                        float _502 = _501 + _483;
                        uint _503 = as_type<uint>(_502);
                        _505 = kcc_threadgroup_cas_uint(shared0[_493], _500, _503);
                        bool _506 = _505 != _500;
                        if (_506)
                        {
                            _500 = _505;
                            continue;
                        }
                        else
                        {
                            _507 = _505;
                            break;
                        }
                    }
                }
                if (_180)
                {
                    if (_484)
                    {
                        float _513 = kcc_device_add_float(_103, ulong(int(_482)), _483);
                    }
                }
                bool _514 = _128 && _168;
                uint _515 = _514 ? _167 : 4294967295u;
                uint _582;
                float _583;
                if (_182)
                {
                    uint _519 = _186 + 1u;
                    bool _520 = int(_519) < int(_95);
                    bool _521 = _515 != 4294967295u;
                    bool _522 = _520 && _521;
                    uint _524 = _95 - 1u;
                    uint _525 = ~_524;
                    uint _526 = gl_SubgroupInvocationID & _525;
                    uint _527 = _519 & _524;
                    uint _528 = _526 | _527;
                    uint _529 = kcc_shuffle_uint(_515, _528);
                    bool _530 = _515 == _529;
                    bool _531 = _522 && _530;
                    bool _532 = simd_any(_531);
                    uint _580;
                    float _581;
                    if (_532)
                    {
                        bool _536 = _186 != 0u;
                        uint _537 = _186 + 4294967295u;
                        uint _539 = _95 - 1u;
                        uint _540 = ~_539;
                        uint _541 = gl_SubgroupInvocationID & _540;
                        uint _542 = _537 & _539;
                        uint _543 = _541 | _542;
                        uint _544 = kcc_shuffle_uint(_515, _543);
                        bool _545 = _515 == _544;
                        bool _546 = _536 && _545;
                        uint _547 = _546 ? 4294967295u : _515;
                        float _552;
                        bool _553;
                        uint _554;
                        _552 = _176;
                        _553 = _531;
                        _554 = 1u;
                        float _564;
                        bool _574;
                        uint _575;
                        float _577;
                        bool _578;
                        uint _579;
                        for (;;)
                        {
                            uint _555 = _186 + _554;
                            uint _557 = _95 - 1u;
                            uint _558 = ~_557;
                            uint _559 = gl_SubgroupInvocationID & _558;
                            uint _560 = _555 & _557;
                            uint _561 = _559 | _560;
                            float _562 = kcc_shuffle_float(_552, _561);
                            float _563 = _552 + _562;
                            _564 = _553 ? _563 : _552;
                            uint _565 = uint(_553);
                            uint _567 = _95 - 1u;
                            uint _568 = ~_567;
                            uint _569 = gl_SubgroupInvocationID & _568;
                            uint _570 = _555 & _567;
                            uint _571 = _569 | _570;
                            uint _572 = kcc_shuffle_uint(_565, _571);
                            bool _573 = _572 != 0u;
                            _574 = _553 && _573;
                            _575 = _554 * 2u;
                            bool _576 = simd_any(_574);
                            if (_576)
                            {
                                _552 = _564;
                                _553 = _574;
                                _554 = _575;
                                continue;
                            }
                            else
                            {
                                _577 = _564;
                                _578 = _574;
                                _579 = _575;
                                break;
                            }
                        }
                        _580 = _547;
                        _581 = _577;
                    }
                    else
                    {
                        _580 = _515;
                        _581 = _176;
                    }
                    _582 = _580;
                    _583 = _581;
                }
                else
                {
                    _582 = _515;
                    _583 = _176;
                }
                bool _584 = _582 != 4294967295u;
                bool _585 = _49 && _584;
                if (_585)
                {
                    uint _588 = uint(int(_15) >> int(5u));
                    uint _589 = _15 + _588;
                    uint _590 = _582 * _70;
                    uint _591 = _70 + 4294967295u;
                    uint _592 = _589 & _591;
                    uint _593 = _590 + _592;
                    uint _595 = shared0[_593];
                    uint _600;
                    _600 = _595;
                    uint _605;
                    uint _607;
                    for (;;)
                    {
                        float _601 = as_type<float>(_600);
                        float _602 = _601 + _583;
                        uint _603 = as_type<uint>(_602);
                        _605 = kcc_threadgroup_cas_uint(shared0[_593], _600, _603);
                        bool _606 = _605 != _600;
                        if (_606)
                        {
                            _600 = _605;
                            continue;
                        }
                        else
                        {
                            _607 = _605;
                            break;
                        }
                    }
                }
                if (_180)
                {
                    if (_584)
                    {
                        float _613 = kcc_device_add_float(_103, ulong(int(_582)), _583);
                    }
                }
            }
            _614 = _110 + _32;
            bool _615 = _614 < _31;
            if (_615)
            {
                _109 = _169;
                _110 = _614;
                continue;
            }
            else
            {
                _616 = _169;
                _617 = _614;
                break;
            }
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        if (_49)
        {
            bool _620 = int(_15) < int(_48);
            if (_620)
            {
                uint _658;
                uint _661;
                uint _627 = _15;
                for (;;)
                {
                    bool _628 = int(0u) < int(_70);
                    float _652;
                    if (_628)
                    {
                        float _637;
                        uint _638;
                        _637 = -0.0;
                        _638 = 0u;
                        float _647;
                        uint _648;
                        float _650;
                        uint _651;
                        for (;;)
                        {
                            uint _639 = _638 + _15;
                            uint _640 = _627 * _70;
                            uint _641 = _70 + 4294967295u;
                            uint _642 = _639 & _641;
                            uint _643 = _640 + _642;
                            uint _645 = shared0[_643];
                            float _646 = as_type<float>(_645);
                            _647 = _637 + _646;
                            _648 = _638 + 1u;
                            bool _649 = int(_648) < int(_70);
                            if (_649)
                            {
                                _637 = _647;
                                _638 = _648;
                                continue;
                            }
                            else
                            {
                                _650 = _647;
                                _651 = _648;
                                break;
                            }
                        }
                        _652 = _650;
                    }
                    else
                    {
                        _652 = -0.0;
                    }
                    bool _653 = _652 != (-0.0);
                    if (_653)
                    {
                        float _657 = kcc_device_add_float(_103, ulong(int(_627)), _652);
                    }
                    _658 = _627 + 256u;
                    uint _659 = _48 - _627;
                    bool _660 = 256u < _659;
                    if (_660)
                    {
                        _627 = _658;
                        continue;
                    }
                    else
                    {
                        _661 = _658;
                        break;
                    }
                }
            }
        }
        _662 = _616;
    }
    else
    {
        _662 = true;
    }
    if (!_662)
    {
        if (_39)
        {
            uint _669 = arguments.at52;
            uint _671 = arguments.at64;
            uint _674 = arguments.at48;
            ulong _676 = arguments.at8;
            ulong _678 = arguments.at0;
            uint _798;
            uint _800;
            uint _683 = _37;
            for (;;)
            {
                uint _684 = _683 * 1024u;
                uint _685 = _684 + _15;
                uint _686 = _27 + 4294967295u;
                uint _687 = min(_685, _686);
                uint _688 = _687 + _669;
                uint _689 = _685 + 256u;
                uint _690 = min(_689, _686);
                uint _691 = _690 + _669;
                uint _692 = _685 + 512u;
                uint _693 = min(_692, _686);
                uint _694 = _693 + _669;
                uint _695 = _685 + 768u;
                uint _696 = min(_695, _686);
                uint _697 = _696 + _669;
                ulong _698 = ulong(int(_688));
                device uint* _699 = reinterpret_cast<device uint*>(_676);
                long _700 = long(_698);
                uint _702 = _699[_700];
                ulong _703 = ulong(int(_691));
                long _704 = long(_703);
                uint _706 = _699[_704];
                ulong _707 = ulong(int(_694));
                long _708 = long(_707);
                uint _710 = _699[_708];
                ulong _711 = ulong(int(_697));
                long _712 = long(_711);
                uint _714 = _699[_712];
                bool _715 = int(_702) < int(0u);
                uint _716 = _702 + _671;
                uint _717 = _715 ? _716 : _702;
                bool _718 = _671 <= _717;
                if (_718)
                {
                    ulong _721 = ulong(int(0u));
                    uint _730 = kcc_device_cas_uint(_678, _721, 0u, 1u);
                    bool _731 = _730 == 0u;
                    if (_731)
                    {
                        ulong _734 = ulong(int(1u));
                        kcc_store_uint(_678, _734, _674);
                        ulong _743 = ulong(int(2u));
                        kcc_store_uint(_678, _743, _702);
                        ulong _745 = ulong(int(4u));
                        kcc_store_uint(_678, _745, _671);
                    }
                }
                bool _747 = int(_706) < int(0u);
                uint _748 = _706 + _671;
                uint _749 = _747 ? _748 : _706;
                bool _750 = _671 <= _749;
                if (_750)
                {
                    ulong _753 = ulong(int(0u));
                    uint _754 = kcc_device_cas_uint(_678, _753, 0u, 1u);
                    bool _755 = _754 == 0u;
                    if (_755)
                    {
                        ulong _758 = ulong(int(1u));
                        kcc_store_uint(_678, _758, _674);
                        ulong _760 = ulong(int(2u));
                        kcc_store_uint(_678, _760, _706);
                        ulong _762 = ulong(int(4u));
                        kcc_store_uint(_678, _762, _671);
                    }
                }
                bool _764 = int(_710) < int(0u);
                uint _765 = _710 + _671;
                uint _766 = _764 ? _765 : _710;
                bool _767 = _671 <= _766;
                if (_767)
                {
                    ulong _770 = ulong(int(0u));
                    uint _771 = kcc_device_cas_uint(_678, _770, 0u, 1u);
                    bool _772 = _771 == 0u;
                    if (_772)
                    {
                        ulong _775 = ulong(int(1u));
                        kcc_store_uint(_678, _775, _674);
                        ulong _777 = ulong(int(2u));
                        kcc_store_uint(_678, _777, _710);
                        ulong _779 = ulong(int(4u));
                        kcc_store_uint(_678, _779, _671);
                    }
                }
                bool _781 = int(_714) < int(0u);
                uint _782 = _714 + _671;
                uint _783 = _781 ? _782 : _714;
                bool _784 = _671 <= _783;
                if (_784)
                {
                    ulong _787 = ulong(int(0u));
                    uint _788 = kcc_device_cas_uint(_678, _787, 0u, 1u);
                    bool _789 = _788 == 0u;
                    if (_789)
                    {
                        ulong _792 = ulong(int(1u));
                        kcc_store_uint(_678, _792, _674);
                        ulong _794 = ulong(int(2u));
                        kcc_store_uint(_678, _794, _714);
                        ulong _796 = ulong(int(4u));
                        kcc_store_uint(_678, _796, _671);
                    }
                }
                _798 = _683 + _32;
                bool _799 = _798 < _31;
                if (_799)
                {
                    _683 = _798;
                    continue;
                }
                else
                {
                    _800 = _798;
                    break;
                }
            }
        }
    }
}

// metal/k0_lookup_adjoint_dense1.metal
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

static inline uint kcc_shuffle_uint(uint x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline float kcc_shuffle_float(float x, uint lane)
{
    return simd_shuffle(x, ushort(lane));
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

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
kernel void k0_lookup_adjoint_dense1(constant Arguments& arguments [[buffer(0)]], uint gl_SubgroupID [[simdgroup_index_in_threadgroup]], uint gl_SubgroupSize [[thread_execution_width]], uint gl_SubgroupInvocationID [[thread_index_in_simdgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    uint _12 = gl_SubgroupID * gl_SubgroupSize;
    uint _15 = _12 + gl_SubgroupInvocationID;
    uint _20 = gl_WorkGroupID.x;
    uint _22 = _20 * 256u;
    uint _23 = _22 + _15;
    uint _31 = arguments.at56;
    bool _33 = _23 < _31;
    uint _35 = _31 + 4294967295u;
    uint _36 = min(_23, _35);
    uint _39 = arguments.at52;
    uint _40 = _36 + _39;
    ulong _44 = arguments.at8;
    ulong _45 = ulong(int(_40));
    device uint* _47 = reinterpret_cast<device uint*>(_44);
    long _49 = long(_45);
    uint _51 = _47[_49];
    bool _53 = int(_51) < int(0u);
    uint _56 = arguments.at64;
    uint _57 = _51 + _56;
    uint _58 = _53 ? _57 : _51;
    bool _59 = _58 < _56;
    ulong _62 = arguments.at24;
    ulong _63 = ulong(int(0u));
    device float* _66 = reinterpret_cast<device float*>(_62);
    long _67 = long(_63);
    float _69 = _66[_67];
    uint _72 = arguments.at68;
    bool _73 = _72 != 0u;
    if (_73)
    {
        bool _76 = _33 && _59;
        uint _77 = _76 ? _58 : 4294967295u;
        uint _80 = min(gl_SubgroupSize, 32u);
        uint _81 = _80 + 4294967295u;
        uint _82 = _15 & _81;
        uint _83 = _82 + 1u;
        bool _84 = int(_83) < int(_80);
        bool _85 = _77 != 4294967295u;
        bool _86 = _84 && _85;
        uint _88 = _80 - 1u;
        uint _89 = ~_88;
        uint _90 = gl_SubgroupInvocationID & _89;
        uint _91 = _83 & _88;
        uint _92 = _90 | _91;
        uint _100 = kcc_shuffle_uint(_77, _92);
        bool _101 = _77 == _100;
        bool _102 = _86 && _101;
        bool _103 = simd_any(_102);
        uint _159;
        float _160;
        if (_103)
        {
            bool _107 = _82 != 0u;
            uint _108 = _82 + 4294967295u;
            uint _110 = _80 - 1u;
            uint _111 = ~_110;
            uint _112 = gl_SubgroupInvocationID & _111;
            uint _113 = _108 & _110;
            uint _114 = _112 | _113;
            uint _115 = kcc_shuffle_uint(_77, _114);
            bool _116 = _77 == _115;
            bool _117 = _107 && _116;
            uint _118 = _117 ? 4294967295u : _77;
            float _123;
            bool _124;
            uint _125;
            _123 = _69;
            _124 = _102;
            _125 = 1u;
            float _142;
            bool _152;
            uint _154;
            float _156;
            bool _157;
            uint _158;
            for (;;)
            {
                uint _126 = _82 + _125;
                uint _128 = _80 - 1u;
                uint _129 = ~_128;
                uint _130 = gl_SubgroupInvocationID & _129;
                uint _131 = _126 & _128;
                uint _132 = _130 | _131;
                float _140 = kcc_shuffle_float(_123, _132);
                float _141 = _123 + _140;
                _142 = _124 ? _141 : _123;
                uint _143 = uint(_124);
                uint _145 = _80 - 1u;
                uint _146 = ~_145;
                uint _147 = gl_SubgroupInvocationID & _146;
                uint _148 = _126 & _145;
                uint _149 = _147 | _148;
                uint _150 = kcc_shuffle_uint(_143, _149);
                bool _151 = _150 != 0u;
                _152 = _124 && _151;
                _154 = _125 * 2u;
                bool _155 = simd_any(_152);
                if (_155)
                {
                    _123 = _142;
                    _124 = _152;
                    _125 = _154;
                    continue;
                }
                else
                {
                    _156 = _142;
                    _157 = _152;
                    _158 = _154;
                    break;
                }
            }
            _159 = _118;
            _160 = _156;
        }
        else
        {
            _159 = _77;
            _160 = _69;
        }
        bool _161 = _159 != 4294967295u;
        if (_161)
        {
            ulong _167 = arguments.at32;
            float _175 = kcc_device_add_float(_167, ulong(int(_159)), _160);
        }
    }
    bool _176 = _56 <= _58;
    if (_176)
    {
        ulong _179 = ulong(int(_40));
        long _180 = long(_179);
        uint _182 = _47[_180];
        bool _183 = int(_182) < int(0u);
        uint _184 = _182 + _56;
        uint _185 = _183 ? _184 : _182;
        bool _186 = _56 <= _185;
        if (_186)
        {
            ulong _189 = ulong(int(0u));
            ulong _191 = arguments.at0;
            uint _200 = kcc_device_cas_uint(_191, _189, 0u, 1u);
            bool _201 = _200 == 0u;
            if (_201)
            {
                uint _206 = arguments.at48;
                ulong _207 = ulong(int(1u));
                kcc_store_uint(_191, _207, _206);
                ulong _216 = ulong(int(2u));
                kcc_store_uint(_191, _216, _182);
                ulong _218 = ulong(int(4u));
                kcc_store_uint(_191, _218, _56);
            }
        }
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

static inline uint kcc_threadgroup_cas_uint(threadgroup uint* place, uint expected, uint value)
{
    threadgroup atomic_uint* cell = reinterpret_cast<threadgroup atomic_uint*>(place);
    uint found = expected;
    // The weak form is all there is, and it may fail although the values match.
    while (!atomic_compare_exchange_weak_explicit(cell, &found, value, memory_order_relaxed, memory_order_relaxed)
           && found == expected) {}
    return found;
}
static inline uint kcc_threadgroup_cas_uint(threadgroup uint& place, uint expected, uint value)
{
    return kcc_threadgroup_cas_uint(&place, expected, value);
}

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_lookup_adjoint_strided(constant Arguments& arguments [[buffer(0)]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]])
{
    threadgroup uint shared0[2048];
    uint _21 = arguments.at56;
    uint _23 = _21 + 255u;
    uint _25 = _23 / 256u;
    uint _27 = min(_25, 1024u);
    uint _32 = gl_WorkGroupID.x;
    bool _34 = _32 < _27;
    if (_34)
    {
        uint _39 = arguments.at64;
        uint _41 = uint(min(int(_39), int(2049u)));
        uint _42 = uint(min(int(_41), int(2049u)));
        bool _43 = int(_42) <= int(2048u);
        uint _45 = _43 ? _42 : 0u;
        bool _46 = int(_45) <= int(1024u);
        uint _49 = _46 ? 2u : 1u;
        bool _51 = int(_45) <= int(512u);
        uint _53 = _51 ? 4u : _49;
        bool _54 = int(_45) <= int(256u);
        uint _55 = _54 ? 8u : _53;
        bool _57 = int(_45) <= int(128u);
        uint _59 = _57 ? 16u : _55;
        bool _61 = int(_45) <= int(64u);
        uint _63 = _61 ? 32u : _59;
        uint _64 = _45 * _63;
        bool _65 = int(gl_LocalInvocationIndex) < int(_64);
        if (_65)
        {
            uint _72;
            _72 = gl_LocalInvocationIndex;
            uint _76;
            uint _79;
            for (;;)
            {
                shared0[_72] = 2147483648u;
                _76 = _72 + 256u;
                uint _77 = _64 - _72;
                bool _78 = 256u < _77;
                if (_78)
                {
                    _72 = _76;
                    continue;
                }
                else
                {
                    _79 = _76;
                    break;
                }
            }
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        uint _83 = arguments.at52;
        ulong _86 = arguments.at16;
        uint _89 = arguments.at48;
        uint _92 = arguments.at68;
        ulong _95 = arguments.at40;
        ulong _97 = arguments.at8;
        ulong _99 = arguments.at0;
        ulong _102 = arguments.at24;
        ulong _104 = arguments.at32;
        uint _217;
        uint _219;
        uint _109 = _32;
        for (;;)
        {
            uint _110 = _109 * 256u;
            uint _111 = _110 + gl_LocalInvocationIndex;
            bool _112 = _111 < _21;
            if (_112)
            {
                uint _115 = _111 + _83;
                ulong _116 = ulong(int(_115));
                ulong _117 = _116 * _86;
                device uint* _119 = reinterpret_cast<device uint*>(_97);
                long _121 = long(_117);
                uint _123 = _119[_121];
                bool _124 = int(_123) < int(0u);
                uint _125 = _123 + _39;
                uint _126 = _124 ? _125 : _123;
                bool _127 = _126 < _39;
                bool _128 = _39 <= _126;
                if (_128)
                {
                    ulong _131 = ulong(int(0u));
                    uint _141 = kcc_device_cas_uint(_99, _131, 0u, 1u);
                    bool _142 = _141 == 0u;
                    if (_142)
                    {
                        ulong _145 = ulong(int(1u));
                        kcc_store_uint(_99, _145, _89);
                        ulong _154 = ulong(int(2u));
                        kcc_store_uint(_99, _154, _123);
                        ulong _156 = ulong(int(4u));
                        kcc_store_uint(_99, _156, _39);
                    }
                }
                device float* _160 = reinterpret_cast<device float*>(_102);
                long _161 = long(0ul);
                float _163 = _160[_161];
                bool _164 = _92 != 0u;
                if (_164)
                {
                    bool _168 = _163 != (-0.0);
                    if (_168)
                    {
                        if (_43)
                        {
                            if (_127)
                            {
                                uint _176 = uint(int(gl_LocalInvocationIndex) >> int(5u));
                                uint _177 = gl_LocalInvocationIndex + _176;
                                uint _178 = _126 * _63;
                                uint _180 = _63 + 4294967295u;
                                uint _181 = _177 & _180;
                                uint _182 = _178 + _181;
                                uint _184 = shared0[_182];
                                uint _189;
                                _189 = _184;
                                uint _201;
                                uint _203;
                                for (;;)
                                {
                                    float _190 = as_type<float>(_189);
                                    float _191 = _190 + _163;
                                    uint _192 = as_type<uint>(_191);
                                    _201 = kcc_threadgroup_cas_uint(shared0[_182], _189, _192);
                                    bool _202 = _201 != _189;
                                    if (_202)
                                    {
                                        _189 = _201;
                                        continue;
                                    }
                                    else
                                    {
                                        _203 = _201;
                                        break;
                                    }
                                }
                            }
                        }
                        else
                        {
                            if (_127)
                            {
                                ulong _206 = ulong(int(_126));
                                ulong _207 = _206 * _95;
                                float _216 = kcc_device_add_float(_104, _207, _163);
                            }
                        }
                    }
                }
            }
            _217 = _109 + _27;
            bool _218 = _217 < _25;
            if (_218)
            {
                _109 = _217;
                continue;
            }
            else
            {
                _219 = _217;
                break;
            }
        }
        threadgroup_barrier(mem_flags::mem_device | mem_flags::mem_threadgroup);
        if (_43)
        {
            bool _222 = int(gl_LocalInvocationIndex) < int(_42);
            if (_222)
            {
                uint _260;
                uint _263;
                uint _229 = gl_LocalInvocationIndex;
                for (;;)
                {
                    bool _230 = int(0u) < int(_63);
                    float _253;
                    if (_230)
                    {
                        float _238;
                        uint _239;
                        _238 = -0.0;
                        _239 = 0u;
                        float _248;
                        uint _249;
                        float _251;
                        uint _252;
                        for (;;)
                        {
                            uint _240 = _239 + gl_LocalInvocationIndex;
                            uint _241 = _229 * _63;
                            uint _242 = _63 + 4294967295u;
                            uint _243 = _240 & _242;
                            uint _244 = _241 + _243;
                            uint _246 = shared0[_244];
                            float _247 = as_type<float>(_246);
                            _248 = _238 + _247;
                            _249 = _239 + 1u;
                            bool _250 = int(_249) < int(_63);
                            if (_250)
                            {
                                _238 = _248;
                                _239 = _249;
                                continue;
                            }
                            else
                            {
                                _251 = _248;
                                _252 = _249;
                                break;
                            }
                        }
                        _253 = _251;
                    }
                    else
                    {
                        _253 = -0.0;
                    }
                    bool _254 = _253 != (-0.0);
                    if (_254)
                    {
                        ulong _258 = ulong(int(_229)) * _95;
                        float _259 = kcc_device_add_float(_104, _258, _253);
                    }
                    _260 = _229 + 256u;
                    uint _261 = _42 - _229;
                    bool _262 = 256u < _261;
                    if (_262)
                    {
                        _229 = _260;
                        continue;
                    }
                    else
                    {
                        _263 = _260;
                        break;
                    }
                }
            }
        }
    }
}
