// metal/k0_newton_strided.metal
// Made by kcc. Compile as Metal 3 or later, with fast math off.
#pragma STDC FP_CONTRACT OFF
#if __METAL_VERSION__ >= 320
#pragma METAL fp math_mode(safe)
#pragma METAL fp contract(off)
#endif

#include <metal_stdlib>
#include <simd/simd.h>

using namespace metal;

struct Arguments
{
    ulong at0;
    ulong at8;
    ulong at16;
    uint at24;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void k0_newton_strided(constant Arguments& arguments [[buffer(0)]])
{
    ulong _8 = 0ul + 0ul;
    ulong _16 = arguments.at8;
    device float* _19 = reinterpret_cast<device float*>(_16);
    long _21 = long(_8);
    float _23 = _19[_21];
    float _49;
    float _50;
    float _28 = _23;
    for (;;)
    {
        ulong _30 = 0ul + 0ul;
        long _31 = long(_30);
        float _33 = _19[_31];
        float _35 = 1.00100004673004150390625 * _33;
        bool _37 = _35 < (_28 * _28);
        if (_37)
        {
            ulong _41 = 0ul + 0ul;
            long _42 = long(_41);
            float _44 = _19[_42];
            float _45 = _44 / _28;
            float _46 = _28 + _45;
            float _48 = 0.5 * _46;
            _49 = _48;
        }
        else
        {
            _49 = _28;
        }
        if (_37)
        {
            _28 = _49;
            continue;
        }
        else
        {
            _50 = _49;
            break;
        }
    }
    ulong _51 = 0ul + 0ul;
    ulong _54 = arguments.at16;
    device float* _55 = reinterpret_cast<device float*>(_54);
    long _56 = long(_51);
    _55[_56] = _50;
}

// metal/k0_newton_adjoint_strided.metal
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
    uint at32;
    uint at36;
};

static inline float kcc_device_add_float(ulong address, ulong index, float value)
{
    device atomic_float* cell = reinterpret_cast<device atomic_float*>(address) + long(index);
    return atomic_fetch_add_explicit(cell, value, memory_order_relaxed);
}

[[max_total_threads_per_threadgroup(1)]]
kernel void k0_newton_adjoint_strided(constant Arguments& arguments [[buffer(0)]])
{
    ulong _8 = 0ul + 0ul;
    ulong _16 = arguments.at8;
    device float* _19 = reinterpret_cast<device float*>(_16);
    long _21 = long(_8);
    float _23 = _19[_21];
    ulong _55;
    float _27[64];
    ulong _53;
    float _75;
    ulong _76;
    ulong _77;
    float _78;
    ulong _33 = 16ul;
    ulong _34 = 0ul;
    float _35 = _23;
    for (;;)
    {
        if (_34 == _33)
        {
            bool _42 = long(_34) < long(1024ul);
            ulong _52;
            if (_42)
            {
                uint _48 = uint(int(uint(_34)) >> int(4u));
                _27[_48] = _35;
                ulong _51 = _34 + 16ul;
                _52 = _51;
            }
            else
            {
                _52 = _33;
            }
            _53 = _52;
        }
        else
        {
            _53 = _33;
        }
        _55 = _34 + 1ul;
        ulong _57 = 0ul + 0ul;
        long _58 = long(_57);
        float _60 = _19[_58];
        float _62 = 1.00100004673004150390625 * _60;
        bool _63 = _62 < (_35 * _35);
        if (_63)
        {
            ulong _67 = 0ul + 0ul;
            long _68 = long(_67);
            float _70 = _19[_68];
            float _71 = _70 / _35;
            float _72 = _35 + _71;
            float _74 = 0.5 * _72;
            _75 = _74;
        }
        else
        {
            _75 = _35;
        }
        if (_63)
        {
            _33 = _53;
            _34 = _55;
            _35 = _75;
            continue;
        }
        else
        {
            _76 = _53;
            _77 = _55;
            _78 = _75;
            break;
        }
    }
    ulong _79 = 0ul + 0ul;
    ulong _82 = arguments.at16;
    device float* _83 = reinterpret_cast<device float*>(_82);
    long _84 = long(_79);
    float _86 = _83[_84];
    ulong _87 = 0ul + 0ul;
    long _89 = long(_87);
    _83[_89] = 0.0;
    ulong _91 = _77 - 1ul;
    ulong _92 = _91 - 1ul;
    ulong _94 = ulong(long(_92) >> long(4ul));
    bool _98 = long(0ul) <= long(_94);
    float _370;
    if (_98)
    {
        ulong _97[64];
        _97[0u] = 0ul;
        _27[0u] = _23;
        uint _106 = 64u - 1u;
        ulong _107 = ulong(int(_106));
        ulong _108 = _107 + _107;
        ulong _109 = _108 - _94;
        ulong _110 = ulong(min(long(_94), long(_109)));
        ulong _111 = ulong(max(long(_110), long(0ul)));
        uint _112 = uint(_111);
        bool _113 = int(0u) < int(_112);
        if (_113)
        {
            uint _120;
            _120 = 0u;
            uint _124;
            uint _128;
            for (;;)
            {
                uint _121 = _120 + 1u;
                ulong _122 = ulong(int(_121));
                _97[_121] = _122;
                _124 = _120 + 1u;
                bool _125 = int(_124) < int(_112);
                bool _127 = _125 && true;
                if (_127)
                {
                    _120 = _124;
                    continue;
                }
                else
                {
                    _128 = _124;
                    break;
                }
            }
        }
        bool _130 = long(18446744073709551615ul) < long(_94);
        float _369;
        if (_130)
        {
            uint _137 = arguments.at36;
            ulong _140 = arguments.at24;
            uint _362;
            ulong _363;
            float _275[16];
            float _357;
            uint _366;
            float _367;
            ulong _368;
            uint _145 = _112;
            float _146 = _86;
            ulong _147 = _94;
            for (;;)
            {
                float _149 = _27[_145];
                ulong _151 = _97[_145];
                bool _152 = long(_151) < long(_147);
                float _267;
                uint _268;
                if (_152)
                {
                    ulong _209;
                    float _253;
                    uint _263;
                    float _264;
                    ulong _265;
                    uint _266;
                    float _160 = _149;
                    ulong _161 = _151;
                    uint _162 = _145;
                    for (;;)
                    {
                        uint _163 = 64u - _162;
                        ulong _164 = _147 - _161;
                        ulong _165 = ulong(int(_163));
                        bool _166 = long(_165) < long(_164);
                        ulong _207;
                        if (_166)
                        {
                            float _170 = float(long(_164));
                            float _172 = _170 + 1.0;
                            float _173 = float(int(_163));
                            float _178;
                            float _179;
                            float _180;
                            float _181;
                            _178 = 0.0;
                            _179 = 0.0;
                            _180 = 0.0;
                            _181 = 1.0;
                            float _182;
                            float _186;
                            float _188;
                            float _189;
                            float _190;
                            float _191;
                            for (;;)
                            {
                                _182 = _178 + 1.0;
                                float _183 = _173 + _182;
                                float _184 = _181 * _183;
                                float _185 = _184 / _182;
                                _186 = rint(_185);
                                bool _187 = _186 < _172;
                                if (_187)
                                {
                                    _178 = _182;
                                    _179 = _180;
                                    _180 = _181;
                                    _181 = _186;
                                    continue;
                                }
                                else
                                {
                                    _188 = _182;
                                    _189 = _180;
                                    _190 = _181;
                                    _191 = _186;
                                    break;
                                }
                            }
                            float _193 = _172 - (_191 - _190);
                            float _194 = precise::max(_193, _189);
                            float _195 = precise::max(_194, 1.0);
                            bool _197 = (-9223372036854775808.0) < _195;
                            ulong _198 = ulong(long(_195));
                            ulong _200 = _197 ? _198 : 9223372036854775808ul;
                            bool _201 = isnan(_195);
                            bool _203 = 9223372036854775808.0 <= _195;
                            ulong _205 = _203 ? 9223372036854775807ul : _200;
                            ulong _206 = _201 ? 0ul : _205;
                            _207 = _206;
                        }
                        else
                        {
                            _207 = 1ul;
                        }
                        ulong _208 = ulong(min(long(_207), long(_164)));
                        _209 = _161 + _208;
                        bool _210 = long(_161) < long(_209);
                        if (_210)
                        {
                            ulong _248;
                            float _247;
                            float _251;
                            ulong _252;
                            float _218 = _160;
                            ulong _219 = _161;
                            for (;;)
                            {
                                bool _221 = int(0u) < int(16u);
                                if (_221)
                                {
                                    uint _242;
                                    float _241;
                                    float _245;
                                    uint _246;
                                    float _229 = _218;
                                    uint _230 = 0u;
                                    for (;;)
                                    {
                                        if (true)
                                        {
                                            ulong _234 = 0ul + 0ul;
                                            long _235 = long(_234);
                                            float _237 = _19[_235];
                                            float _238 = _237 / _229;
                                            float _239 = _229 + _238;
                                            float _240 = 0.5 * _239;
                                            _241 = _240;
                                        }
                                        else
                                        {
                                            _241 = _229;
                                        }
                                        _242 = _230 + 1u;
                                        bool _243 = int(_242) < int(16u);
                                        bool _244 = _243 && true;
                                        if (_244)
                                        {
                                            _229 = _241;
                                            _230 = _242;
                                            continue;
                                        }
                                        else
                                        {
                                            _245 = _241;
                                            _246 = _242;
                                            break;
                                        }
                                    }
                                    _247 = _245;
                                }
                                else
                                {
                                    _247 = _218;
                                }
                                _248 = _219 + 1ul;
                                bool _249 = long(_248) < long(_209);
                                bool _250 = _249 && true;
                                if (_250)
                                {
                                    _218 = _247;
                                    _219 = _248;
                                    continue;
                                }
                                else
                                {
                                    _251 = _247;
                                    _252 = _248;
                                    break;
                                }
                            }
                            _253 = _251;
                        }
                        else
                        {
                            _253 = _160;
                        }
                        bool _254 = long(_209) < long(_147);
                        bool _255 = int(1u) < int(_163);
                        bool _256 = _254 && _255;
                        if (_256)
                        {
                            uint _260 = _162 + 1u;
                            _97[_260] = _209;
                            _27[_260] = _253;
                            _263 = _260;
                        }
                        else
                        {
                            _263 = _162;
                        }
                        if (_254)
                        {
                            _160 = _253;
                            _161 = _209;
                            _162 = _263;
                            continue;
                        }
                        else
                        {
                            _264 = _253;
                            _265 = _209;
                            _266 = _263;
                            break;
                        }
                    }
                    _267 = _264;
                    _268 = _266;
                }
                else
                {
                    _267 = _149;
                    _268 = _145;
                }
                ulong _269 = _147 * 16ul;
                ulong _270 = _91 - _269;
                ulong _271 = ulong(min(long(_270), long(16ul)));
                uint _272 = uint(_271);
                bool _276 = int(0u) < int(_272);
                if (_276)
                {
                    uint _297;
                    float _295;
                    float _300;
                    uint _301;
                    float _283 = _267;
                    uint _284 = 0u;
                    for (;;)
                    {
                        if (true)
                        {
                            ulong _288 = 0ul + 0ul;
                            long _289 = long(_288);
                            float _291 = _19[_289];
                            float _292 = _291 / _283;
                            float _293 = _283 + _292;
                            float _294 = 0.5 * _293;
                            _295 = _294;
                        }
                        else
                        {
                            _295 = _283;
                        }
                        _275[_284] = _283;
                        _297 = _284 + 1u;
                        bool _298 = int(_297) < int(_272);
                        bool _299 = _298 && true;
                        if (_299)
                        {
                            _283 = _295;
                            _284 = _297;
                            continue;
                        }
                        else
                        {
                            _300 = _295;
                            _301 = _297;
                            break;
                        }
                    }
                }
                uint _302 = _272 - 1u;
                bool _304 = int(4294967295u) < int(_302);
                if (_304)
                {
                    uint _352;
                    float _351;
                    float _355;
                    uint _356;
                    float _312 = _146;
                    uint _313 = _302;
                    for (;;)
                    {
                        float _315 = _275[_313];
                        if (true)
                        {
                            ulong _319 = 0ul + 0ul;
                            long _320 = long(_319);
                            float _322 = _19[_320];
                            bool _323 = _312 == 0.0;
                            float _324 = _312 * 0.5;
                            float _325 = _323 ? 0.0 : _324;
                            float _326 = _322 / _315;
                            float _327 = 1.0 / _315;
                            bool _328 = _325 == 0.0;
                            float _329 = _325 * _327;
                            float _330 = _328 ? 0.0 : _329;
                            float _331 = 1.0 / _315;
                            float _332 = _326 * _331;
                            float _333 = -_332;
                            bool _334 = _325 == 0.0;
                            float _335 = _325 * _333;
                            float _336 = _334 ? 0.0 : _335;
                            float _337 = _325 + _336;
                            bool _338 = _137 != 0u;
                            if (_338)
                            {
                                ulong _341 = 0ul + 0ul;
                                float _350 = kcc_device_add_float(_140, _341, _330);
                            }
                            _351 = _337;
                        }
                        else
                        {
                            _351 = _312;
                        }
                        _352 = _313 + 4294967295u;
                        bool _353 = int(4294967295u) < int(_352);
                        bool _354 = _353 && true;
                        if (_354)
                        {
                            _312 = _351;
                            _313 = _352;
                            continue;
                        }
                        else
                        {
                            _355 = _351;
                            _356 = _352;
                            break;
                        }
                    }
                    _357 = _355;
                }
                else
                {
                    _357 = _146;
                }
                ulong _359 = _97[_268];
                bool _360 = _359 == _147;
                uint _361 = _268 - 1u;
                _362 = _360 ? _361 : _268;
                _363 = _147 + 18446744073709551615ul;
                bool _364 = long(18446744073709551615ul) < long(_363);
                bool _365 = _364 && true;
                if (_365)
                {
                    _145 = _362;
                    _146 = _357;
                    _147 = _363;
                    continue;
                }
                else
                {
                    _366 = _362;
                    _367 = _357;
                    _368 = _363;
                    break;
                }
            }
            _369 = _367;
        }
        else
        {
            _369 = _86;
        }
        _370 = _369;
    }
    else
    {
        _370 = _86;
    }
    uint _372 = arguments.at36;
    bool _373 = _372 != 0u;
    if (_373)
    {
        ulong _376 = 0ul + 0ul;
        ulong _378 = arguments.at24;
        float _379 = kcc_device_add_float(_378, _376, _370);
    }
}
