// metal/k0_newton_dense.metal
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
kernel void k0_newton_dense(constant Arguments& arguments [[buffer(0)]])
{
    ulong _14 = arguments.at8;
    ulong _16 = ulong(int(0u));
    device float* _19 = reinterpret_cast<device float*>(_14);
    long _21 = long(_16);
    float _23 = _19[_21];
    float _25 = _23 * 1.00100004673004150390625;
    float _41;
    float _42;
    float _30 = _23;
    for (;;)
    {
        bool _33 = _25 < (_30 * _30);
        if (_33)
        {
            float _37 = _23 / _30;
            float _38 = _30 + _37;
            float _40 = _38 * 0.5;
            _41 = _40;
        }
        else
        {
            _41 = _30;
        }
        if (_33)
        {
            _30 = _41;
            continue;
        }
        else
        {
            _42 = _41;
            break;
        }
    }
    ulong _45 = arguments.at16;
    ulong _46 = ulong(int(0u));
    device float* _47 = reinterpret_cast<device float*>(_45);
    long _48 = long(_46);
    _47[_48] = _42;
}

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
    ulong _14 = arguments.at8;
    device float* _18 = reinterpret_cast<device float*>(_14);
    long _20 = long(0ul);
    float _22 = _18[_20];
    float _24 = _22 * 1.00100004673004150390625;
    float _40;
    float _41;
    float _29 = _22;
    for (;;)
    {
        bool _32 = _24 < (_29 * _29);
        if (_32)
        {
            float _36 = _22 / _29;
            float _37 = _29 + _36;
            float _39 = _37 * 0.5;
            _40 = _39;
        }
        else
        {
            _40 = _29;
        }
        if (_32)
        {
            _29 = _40;
            continue;
        }
        else
        {
            _41 = _40;
            break;
        }
    }
    ulong _44 = arguments.at16;
    device float* _45 = reinterpret_cast<device float*>(_44);
    long _46 = long(0ul);
    _45[_46] = _41;
}

// metal/k0_newton_adjoint_dense.metal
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
    ulong at24;
    uint at32;
    uint at36;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void k0_newton_adjoint_dense(constant Arguments& arguments [[buffer(0)]])
{
    ulong _14 = arguments.at8;
    ulong _16 = ulong(int(0u));
    device float* _19 = reinterpret_cast<device float*>(_14);
    long _21 = long(_16);
    float _23 = _19[_21];
    float _25 = _23 * 1.00100004673004150390625;
    ulong _58;
    float _29[64];
    ulong _56;
    float _68;
    ulong _69;
    ulong _70;
    float _71;
    ulong _36 = 16ul;
    ulong _37 = 0ul;
    float _38 = _23;
    for (;;)
    {
        if (_37 == _36)
        {
            bool _45 = long(_37) < long(1024ul);
            ulong _55;
            if (_45)
            {
                uint _51 = uint(int(uint(_37)) >> int(4u));
                _29[_51] = _38;
                ulong _54 = _37 + 16ul;
                _55 = _54;
            }
            else
            {
                _55 = _36;
            }
            _56 = _55;
        }
        else
        {
            _56 = _36;
        }
        _58 = _37 + 1ul;
        bool _60 = _25 < (_38 * _38);
        if (_60)
        {
            float _64 = _23 / _38;
            float _65 = _38 + _64;
            float _67 = _65 * 0.5;
            _68 = _67;
        }
        else
        {
            _68 = _38;
        }
        if (_60)
        {
            _36 = _56;
            _37 = _58;
            _38 = _68;
            continue;
        }
        else
        {
            _69 = _56;
            _70 = _58;
            _71 = _68;
            break;
        }
    }
    ulong _74 = arguments.at16;
    ulong _75 = ulong(int(0u));
    device float* _76 = reinterpret_cast<device float*>(_74);
    long _77 = long(_75);
    float _79 = _76[_77];
    ulong _81 = _70 + 18446744073709551615ul;
    ulong _83 = _70 + 18446744073709551614ul;
    ulong _85 = ulong(long(_83) >> long(4ul));
    bool _89 = long(0ul) <= long(_85);
    float _567;
    float _568;
    if (_89)
    {
        ulong _88[64];
        _88[0u] = 0ul;
        _29[0u] = _23;
        ulong _97 = 126ul - _85;
        ulong _98 = ulong(min(long(_85), long(_97)));
        ulong _99 = ulong(max(long(_98), long(0ul)));
        uint _100 = uint(_99);
        bool _101 = int(0u) < int(_100);
        if (_101)
        {
            uint _108;
            _108 = 0u;
            uint _109;
            uint _113;
            for (;;)
            {
                _109 = _108 + 1u;
                ulong _110 = ulong(int(_109));
                _88[_109] = _110;
                bool _112 = int(_109) < int(_100);
                if (_112)
                {
                    _108 = _109;
                    continue;
                }
                else
                {
                    _113 = _109;
                    break;
                }
            }
        }
        bool _114 = long(18446744073709551615ul) < long(_85);
        float _565;
        float _566;
        if (_114)
        {
            uint _558;
            ulong _559;
            float _469[16];
            float _552;
            float _553;
            uint _561;
            float _562;
            float _563;
            ulong _564;
            uint _123 = _100;
            float _124 = -0.0;
            float _125 = _79;
            ulong _126 = _85;
            for (;;)
            {
                float _128 = _29[_123];
                ulong _130 = _88[_123];
                bool _131 = long(_130) < long(_126);
                float _266;
                uint _267;
                if (_131)
                {
                    ulong _189;
                    float _252;
                    uint _262;
                    float _263;
                    ulong _264;
                    uint _265;
                    float _139 = _128;
                    ulong _140 = _130;
                    uint _141 = _123;
                    for (;;)
                    {
                        uint _142 = 64u - _141;
                        ulong _143 = _126 - _140;
                        ulong _144 = ulong(int(_142));
                        bool _145 = long(_144) < long(_143);
                        ulong _187;
                        if (_145)
                        {
                            float _149 = float(long(_143));
                            float _151 = _149 + 1.0;
                            float _152 = float(int(_142));
                            float _158;
                            float _159;
                            float _160;
                            float _161;
                            _158 = 0.0;
                            _159 = 0.0;
                            _160 = 0.0;
                            _161 = 1.0;
                            float _162;
                            float _166;
                            float _168;
                            float _169;
                            float _170;
                            float _171;
                            for (;;)
                            {
                                _162 = _158 + 1.0;
                                float _163 = _152 + _162;
                                float _164 = _161 * _163;
                                float _165 = _164 / _162;
                                _166 = rint(_165);
                                bool _167 = _166 < _151;
                                if (_167)
                                {
                                    _158 = _162;
                                    _159 = _160;
                                    _160 = _161;
                                    _161 = _166;
                                    continue;
                                }
                                else
                                {
                                    _168 = _162;
                                    _169 = _160;
                                    _170 = _161;
                                    _171 = _166;
                                    break;
                                }
                            }
                            float _173 = _151 - (_171 - _170);
                            float _174 = precise::max(_173, _169);
                            float _175 = precise::max(_174, 1.0);
                            bool _177 = (-9223372036854775808.0) < _175;
                            ulong _178 = ulong(long(_175));
                            ulong _180 = _177 ? _178 : 9223372036854775808ul;
                            bool _181 = isnan(_175);
                            bool _183 = 9223372036854775808.0 <= _175;
                            ulong _185 = _183 ? 9223372036854775807ul : _180;
                            ulong _186 = _181 ? 0ul : _185;
                            _187 = _186;
                        }
                        else
                        {
                            _187 = 1ul;
                        }
                        ulong _188 = ulong(min(long(_187), long(_143)));
                        _189 = _140 + _188;
                        bool _190 = long(_140) < long(_189);
                        if (_190)
                        {
                            float _198;
                            ulong _199;
                            _198 = _139;
                            _199 = _140;
                            float _247;
                            ulong _248;
                            float _250;
                            ulong _251;
                            for (;;)
                            {
                                float _200 = _23 / _198;
                                float _201 = _198 + _200;
                                float _202 = _201 * 0.5;
                                float _203 = _23 / _202;
                                float _204 = _202 + _203;
                                float _205 = _204 * 0.5;
                                float _206 = _23 / _205;
                                float _207 = _205 + _206;
                                float _208 = _207 * 0.5;
                                float _209 = _23 / _208;
                                float _210 = _208 + _209;
                                float _211 = _210 * 0.5;
                                float _212 = _23 / _211;
                                float _213 = _211 + _212;
                                float _214 = _213 * 0.5;
                                float _215 = _23 / _214;
                                float _216 = _214 + _215;
                                float _217 = _216 * 0.5;
                                float _218 = _23 / _217;
                                float _219 = _217 + _218;
                                float _220 = _219 * 0.5;
                                float _221 = _23 / _220;
                                float _222 = _220 + _221;
                                float _223 = _222 * 0.5;
                                float _224 = _23 / _223;
                                float _225 = _223 + _224;
                                float _226 = _225 * 0.5;
                                float _227 = _23 / _226;
                                float _228 = _226 + _227;
                                float _229 = _228 * 0.5;
                                float _230 = _23 / _229;
                                float _231 = _229 + _230;
                                float _232 = _231 * 0.5;
                                float _233 = _23 / _232;
                                float _234 = _232 + _233;
                                float _235 = _234 * 0.5;
                                float _236 = _23 / _235;
                                float _237 = _235 + _236;
                                float _238 = _237 * 0.5;
                                float _239 = _23 / _238;
                                float _240 = _238 + _239;
                                float _241 = _240 * 0.5;
                                float _242 = _23 / _241;
                                float _243 = _241 + _242;
                                float _244 = _243 * 0.5;
                                float _245 = _23 / _244;
                                float _246 = _244 + _245;
                                _247 = _246 * 0.5;
                                _248 = _199 + 1ul;
                                bool _249 = long(_248) < long(_189);
                                if (_249)
                                {
                                    _198 = _247;
                                    _199 = _248;
                                    continue;
                                }
                                else
                                {
                                    _250 = _247;
                                    _251 = _248;
                                    break;
                                }
                            }
                            _252 = _250;
                        }
                        else
                        {
                            _252 = _139;
                        }
                        bool _253 = long(_189) < long(_126);
                        bool _254 = int(1u) < int(_142);
                        bool _255 = _253 && _254;
                        if (_255)
                        {
                            uint _259 = _141 + 1u;
                            _88[_259] = _189;
                            _29[_259] = _252;
                            _262 = _259;
                        }
                        else
                        {
                            _262 = _141;
                        }
                        if (_253)
                        {
                            _139 = _252;
                            _140 = _189;
                            _141 = _262;
                            continue;
                        }
                        else
                        {
                            _263 = _252;
                            _264 = _189;
                            _265 = _262;
                            break;
                        }
                    }
                    _266 = _263;
                    _267 = _265;
                }
                else
                {
                    _266 = _128;
                    _267 = _123;
                }
                ulong _268 = _126 * 16ul;
                ulong _269 = _81 - _268;
                ulong _270 = ulong(min(long(_269), long(16ul)));
                uint _271 = uint(_270);
                bool _273 = _271 == 16u;
                if (_273)
                {
                    float _277 = _23 / _266;
                    float _278 = _266 + _277;
                    float _279 = _278 * 0.5;
                    float _280 = _23 / _279;
                    float _281 = _279 + _280;
                    float _282 = _281 * 0.5;
                    float _283 = _23 / _282;
                    float _284 = _282 + _283;
                    float _285 = _284 * 0.5;
                    float _286 = _23 / _285;
                    float _287 = _285 + _286;
                    float _288 = _287 * 0.5;
                    float _289 = _23 / _288;
                    float _290 = _288 + _289;
                    float _291 = _290 * 0.5;
                    float _292 = _23 / _291;
                    float _293 = _291 + _292;
                    float _294 = _293 * 0.5;
                    float _295 = _23 / _294;
                    float _296 = _294 + _295;
                    float _297 = _296 * 0.5;
                    float _298 = _23 / _297;
                    float _299 = _297 + _298;
                    float _300 = _299 * 0.5;
                    float _301 = _23 / _300;
                    float _302 = _300 + _301;
                    float _303 = _302 * 0.5;
                    float _304 = _23 / _303;
                    float _305 = _303 + _304;
                    float _306 = _305 * 0.5;
                    float _307 = _23 / _306;
                    float _308 = _306 + _307;
                    float _309 = _308 * 0.5;
                    float _310 = _23 / _309;
                    float _311 = _309 + _310;
                    float _312 = _311 * 0.5;
                    float _313 = _23 / _312;
                    float _314 = _312 + _313;
                    float _315 = _314 * 0.5;
                    float _316 = _23 / _315;
                    float _317 = _315 + _316;
                    float _318 = _317 * 0.5;
                    float _319 = _23 / _318;
                    float _320 = _318 + _319;
                    float _321 = _320 * 0.5;
                    float _322 = _23 / _321;
                    float _323 = _125 * 0.5;
                    float _324 = 1.0 / _321;
                    bool _325 = _323 == 0.0;
                    float _326 = fma(_323, _324, _124);
                    float _327 = _325 ? _124 : _326;
                    float _328 = _322 * _324;
                    float _329 = -_328;
                    float _330 = fma(_323, _329, _323);
                    float _331 = _325 ? _323 : _330;
                    float _332 = _331 * 0.5;
                    float _333 = 1.0 / _318;
                    bool _334 = _332 == 0.0;
                    float _335 = fma(_332, _333, _327);
                    float _336 = _334 ? _327 : _335;
                    float _337 = _319 * _333;
                    float _338 = -_337;
                    float _339 = fma(_332, _338, _332);
                    float _340 = _334 ? _332 : _339;
                    float _341 = _340 * 0.5;
                    float _342 = 1.0 / _315;
                    bool _343 = _341 == 0.0;
                    float _344 = fma(_341, _342, _336);
                    float _345 = _343 ? _336 : _344;
                    float _346 = _316 * _342;
                    float _347 = -_346;
                    float _348 = fma(_341, _347, _341);
                    float _349 = _343 ? _341 : _348;
                    float _350 = _349 * 0.5;
                    float _351 = 1.0 / _312;
                    bool _352 = _350 == 0.0;
                    float _353 = fma(_350, _351, _345);
                    float _354 = _352 ? _345 : _353;
                    float _355 = _313 * _351;
                    float _356 = -_355;
                    float _357 = fma(_350, _356, _350);
                    float _358 = _352 ? _350 : _357;
                    float _359 = _358 * 0.5;
                    float _360 = 1.0 / _309;
                    bool _361 = _359 == 0.0;
                    float _362 = fma(_359, _360, _354);
                    float _363 = _361 ? _354 : _362;
                    float _364 = _310 * _360;
                    float _365 = -_364;
                    float _366 = fma(_359, _365, _359);
                    float _367 = _361 ? _359 : _366;
                    float _368 = _367 * 0.5;
                    float _369 = 1.0 / _306;
                    bool _370 = _368 == 0.0;
                    float _371 = fma(_368, _369, _363);
                    float _372 = _370 ? _363 : _371;
                    float _373 = _307 * _369;
                    float _374 = -_373;
                    float _375 = fma(_368, _374, _368);
                    float _376 = _370 ? _368 : _375;
                    float _377 = _376 * 0.5;
                    float _378 = 1.0 / _303;
                    bool _379 = _377 == 0.0;
                    float _380 = fma(_377, _378, _372);
                    float _381 = _379 ? _372 : _380;
                    float _382 = _304 * _378;
                    float _383 = -_382;
                    float _384 = fma(_377, _383, _377);
                    float _385 = _379 ? _377 : _384;
                    float _386 = _385 * 0.5;
                    float _387 = 1.0 / _300;
                    bool _388 = _386 == 0.0;
                    float _389 = fma(_386, _387, _381);
                    float _390 = _388 ? _381 : _389;
                    float _391 = _301 * _387;
                    float _392 = -_391;
                    float _393 = fma(_386, _392, _386);
                    float _394 = _388 ? _386 : _393;
                    float _395 = _394 * 0.5;
                    float _396 = 1.0 / _297;
                    bool _397 = _395 == 0.0;
                    float _398 = fma(_395, _396, _390);
                    float _399 = _397 ? _390 : _398;
                    float _400 = _298 * _396;
                    float _401 = -_400;
                    float _402 = fma(_395, _401, _395);
                    float _403 = _397 ? _395 : _402;
                    float _404 = _403 * 0.5;
                    float _405 = 1.0 / _294;
                    bool _406 = _404 == 0.0;
                    float _407 = fma(_404, _405, _399);
                    float _408 = _406 ? _399 : _407;
                    float _409 = _295 * _405;
                    float _410 = -_409;
                    float _411 = fma(_404, _410, _404);
                    float _412 = _406 ? _404 : _411;
                    float _413 = _412 * 0.5;
                    float _414 = 1.0 / _291;
                    bool _415 = _413 == 0.0;
                    float _416 = fma(_413, _414, _408);
                    float _417 = _415 ? _408 : _416;
                    float _418 = _292 * _414;
                    float _419 = -_418;
                    float _420 = fma(_413, _419, _413);
                    float _421 = _415 ? _413 : _420;
                    float _422 = _421 * 0.5;
                    float _423 = 1.0 / _288;
                    bool _424 = _422 == 0.0;
                    float _425 = fma(_422, _423, _417);
                    float _426 = _424 ? _417 : _425;
                    float _427 = _289 * _423;
                    float _428 = -_427;
                    float _429 = fma(_422, _428, _422);
                    float _430 = _424 ? _422 : _429;
                    float _431 = _430 * 0.5;
                    float _432 = 1.0 / _285;
                    bool _433 = _431 == 0.0;
                    float _434 = fma(_431, _432, _426);
                    float _435 = _433 ? _426 : _434;
                    float _436 = _286 * _432;
                    float _437 = -_436;
                    float _438 = fma(_431, _437, _431);
                    float _439 = _433 ? _431 : _438;
                    float _440 = _439 * 0.5;
                    float _441 = 1.0 / _282;
                    bool _442 = _440 == 0.0;
                    float _443 = fma(_440, _441, _435);
                    float _444 = _442 ? _435 : _443;
                    float _445 = _283 * _441;
                    float _446 = -_445;
                    float _447 = fma(_440, _446, _440);
                    float _448 = _442 ? _440 : _447;
                    float _449 = _448 * 0.5;
                    float _450 = 1.0 / _279;
                    bool _451 = _449 == 0.0;
                    float _452 = fma(_449, _450, _444);
                    float _453 = _451 ? _444 : _452;
                    float _454 = _280 * _450;
                    float _455 = -_454;
                    float _456 = fma(_449, _455, _449);
                    float _457 = _451 ? _449 : _456;
                    float _458 = _457 * 0.5;
                    float _459 = 1.0 / _266;
                    bool _460 = _458 == 0.0;
                    float _461 = fma(_458, _459, _453);
                    float _462 = _460 ? _453 : _461;
                    float _463 = _277 * _459;
                    float _464 = -_463;
                    float _465 = fma(_458, _464, _458);
                    float _466 = _460 ? _458 : _465;
                    _552 = _462;
                    _553 = _466;
                }
                else
                {
                    bool _470 = int(0u) < int(_271);
                    if (_470)
                    {
                        float _477;
                        uint _478;
                        _477 = _266;
                        _478 = 0u;
                        float _481;
                        uint _483;
                        float _485;
                        uint _486;
                        for (;;)
                        {
                            float _479 = _23 / _477;
                            float _480 = _477 + _479;
                            _481 = _480 * 0.5;
                            _469[_478] = _477;
                            _483 = _478 + 1u;
                            bool _484 = int(_483) < int(_271);
                            if (_484)
                            {
                                _477 = _481;
                                _478 = _483;
                                continue;
                            }
                            else
                            {
                                _485 = _481;
                                _486 = _483;
                                break;
                            }
                        }
                    }
                    uint _488 = _271 + 4294967295u;
                    bool _489 = int(4294967295u) < int(_488);
                    float _514;
                    float _515;
                    if (_489)
                    {
                        float _497;
                        float _498;
                        uint _499;
                        _497 = _124;
                        _498 = _125;
                        _499 = _488;
                        float _505;
                        float _508;
                        uint _509;
                        float _511;
                        float _512;
                        uint _513;
                        for (;;)
                        {
                            float _501 = _469[_499];
                            float _502 = _498 * 0.5;
                            float _503 = _23 / _501;
                            float _504 = 1.0 / _501;
                            _505 = fma(_502, _504, _497);
                            float _506 = _503 * _504;
                            float _507 = -_506;
                            _508 = fma(_502, _507, _502);
                            _509 = _499 + 4294967295u;
                            bool _510 = int(4294967295u) < int(_509);
                            if (_510)
                            {
                                _497 = _505;
                                _498 = _508;
                                _499 = _509;
                                continue;
                            }
                            else
                            {
                                _511 = _505;
                                _512 = _508;
                                _513 = _509;
                                break;
                            }
                        }
                        _514 = _511;
                        _515 = _512;
                    }
                    else
                    {
                        _514 = _124;
                        _515 = _125;
                    }
                    bool _517 = isnan(_514 + _515);
                    float _550;
                    float _551;
                    if (_517)
                    {
                        float _548;
                        float _549;
                        if (_489)
                        {
                            float _528;
                            float _529;
                            uint _530;
                            _528 = _124;
                            _529 = _125;
                            _530 = _488;
                            float _538;
                            float _542;
                            uint _543;
                            float _545;
                            float _546;
                            uint _547;
                            for (;;)
                            {
                                float _532 = _469[_530];
                                float _533 = _529 * 0.5;
                                float _534 = _23 / _532;
                                float _535 = 1.0 / _532;
                                bool _536 = _533 == 0.0;
                                float _537 = fma(_533, _535, _528);
                                _538 = _536 ? _528 : _537;
                                float _539 = _534 * _535;
                                float _540 = -_539;
                                float _541 = fma(_533, _540, _533);
                                _542 = _536 ? _533 : _541;
                                _543 = _530 + 4294967295u;
                                bool _544 = int(4294967295u) < int(_543);
                                if (_544)
                                {
                                    _528 = _538;
                                    _529 = _542;
                                    _530 = _543;
                                    continue;
                                }
                                else
                                {
                                    _545 = _538;
                                    _546 = _542;
                                    _547 = _543;
                                    break;
                                }
                            }
                            _548 = _545;
                            _549 = _546;
                        }
                        else
                        {
                            _548 = _124;
                            _549 = _125;
                        }
                        _550 = _548;
                        _551 = _549;
                    }
                    else
                    {
                        _550 = _514;
                        _551 = _515;
                    }
                    _552 = _550;
                    _553 = _551;
                }
                ulong _555 = _88[_267];
                bool _556 = _555 == _126;
                uint _557 = _267 + 4294967295u;
                _558 = _556 ? _557 : _267;
                _559 = _126 + 18446744073709551615ul;
                bool _560 = long(18446744073709551615ul) < long(_559);
                if (_560)
                {
                    _123 = _558;
                    _124 = _552;
                    _125 = _553;
                    _126 = _559;
                    continue;
                }
                else
                {
                    _561 = _558;
                    _562 = _552;
                    _563 = _553;
                    _564 = _559;
                    break;
                }
            }
            _565 = _562;
            _566 = _563;
        }
        else
        {
            _565 = -0.0;
            _566 = _79;
        }
        _567 = _565;
        _568 = _566;
    }
    else
    {
        _567 = -0.0;
        _568 = _79;
    }
    uint _573 = arguments.at36;
    bool _574 = _573 != 0u;
    if (_574)
    {
        ulong _579 = arguments.at24;
        ulong _580 = ulong(int(0u));
        device float* _581 = reinterpret_cast<device float*>(_579);
        long _582 = long(_580);
        float _584 = _581[_582];
        float _585 = _584 + (_567 + _568);
        ulong _586 = ulong(int(0u));
        long _587 = long(_586);
        _581[_587] = _585;
    }
    ulong _589 = ulong(int(0u));
    long _590 = long(_589);
    _76[_590] = 0.0;
}

// metal/k0_newton_adjoint_strided.metal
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
    ulong at24;
    uint at32;
    uint at36;
};

[[max_total_threads_per_threadgroup(1)]]
kernel void k0_newton_adjoint_strided(constant Arguments& arguments [[buffer(0)]])
{
    ulong _14 = arguments.at8;
    device float* _18 = reinterpret_cast<device float*>(_14);
    long _20 = long(0ul);
    float _22 = _18[_20];
    float _24 = _22 * 1.00100004673004150390625;
    ulong _56;
    float _28[64];
    ulong _54;
    float _66;
    ulong _67;
    ulong _68;
    float _69;
    ulong _34 = 16ul;
    ulong _35 = 0ul;
    float _36 = _22;
    for (;;)
    {
        if (_35 == _34)
        {
            bool _43 = long(_35) < long(1024ul);
            ulong _53;
            if (_43)
            {
                uint _49 = uint(int(uint(_35)) >> int(4u));
                _28[_49] = _36;
                ulong _52 = _35 + 16ul;
                _53 = _52;
            }
            else
            {
                _53 = _34;
            }
            _54 = _53;
        }
        else
        {
            _54 = _34;
        }
        _56 = _35 + 1ul;
        bool _58 = _24 < (_36 * _36);
        if (_58)
        {
            float _62 = _22 / _36;
            float _63 = _36 + _62;
            float _65 = _63 * 0.5;
            _66 = _65;
        }
        else
        {
            _66 = _36;
        }
        if (_58)
        {
            _34 = _54;
            _35 = _56;
            _36 = _66;
            continue;
        }
        else
        {
            _67 = _54;
            _68 = _56;
            _69 = _66;
            break;
        }
    }
    ulong _72 = arguments.at16;
    device float* _73 = reinterpret_cast<device float*>(_72);
    long _74 = long(0ul);
    float _76 = _73[_74];
    ulong _78 = _68 + 18446744073709551615ul;
    ulong _80 = _68 + 18446744073709551614ul;
    ulong _82 = ulong(long(_80) >> long(4ul));
    bool _86 = long(0ul) <= long(_82);
    float _565;
    float _566;
    if (_86)
    {
        ulong _85[64];
        _85[0u] = 0ul;
        _28[0u] = _22;
        ulong _95 = 126ul - _82;
        ulong _96 = ulong(min(long(_82), long(_95)));
        ulong _97 = ulong(max(long(_96), long(0ul)));
        uint _98 = uint(_97);
        bool _99 = int(0u) < int(_98);
        if (_99)
        {
            uint _106;
            _106 = 0u;
            uint _107;
            uint _111;
            for (;;)
            {
                _107 = _106 + 1u;
                ulong _108 = ulong(int(_107));
                _85[_107] = _108;
                bool _110 = int(_107) < int(_98);
                if (_110)
                {
                    _106 = _107;
                    continue;
                }
                else
                {
                    _111 = _107;
                    break;
                }
            }
        }
        bool _112 = long(18446744073709551615ul) < long(_82);
        float _563;
        float _564;
        if (_112)
        {
            uint _556;
            ulong _557;
            float _467[16];
            float _550;
            float _551;
            uint _559;
            float _560;
            float _561;
            ulong _562;
            uint _121 = _98;
            float _122 = -0.0;
            float _123 = _76;
            ulong _124 = _82;
            for (;;)
            {
                float _126 = _28[_121];
                ulong _128 = _85[_121];
                bool _129 = long(_128) < long(_124);
                float _264;
                uint _265;
                if (_129)
                {
                    ulong _187;
                    float _250;
                    uint _260;
                    float _261;
                    ulong _262;
                    uint _263;
                    float _137 = _126;
                    ulong _138 = _128;
                    uint _139 = _121;
                    for (;;)
                    {
                        uint _140 = 64u - _139;
                        ulong _141 = _124 - _138;
                        ulong _142 = ulong(int(_140));
                        bool _143 = long(_142) < long(_141);
                        ulong _185;
                        if (_143)
                        {
                            float _147 = float(long(_141));
                            float _149 = _147 + 1.0;
                            float _150 = float(int(_140));
                            float _156;
                            float _157;
                            float _158;
                            float _159;
                            _156 = 0.0;
                            _157 = 0.0;
                            _158 = 0.0;
                            _159 = 1.0;
                            float _160;
                            float _164;
                            float _166;
                            float _167;
                            float _168;
                            float _169;
                            for (;;)
                            {
                                _160 = _156 + 1.0;
                                float _161 = _150 + _160;
                                float _162 = _159 * _161;
                                float _163 = _162 / _160;
                                _164 = rint(_163);
                                bool _165 = _164 < _149;
                                if (_165)
                                {
                                    _156 = _160;
                                    _157 = _158;
                                    _158 = _159;
                                    _159 = _164;
                                    continue;
                                }
                                else
                                {
                                    _166 = _160;
                                    _167 = _158;
                                    _168 = _159;
                                    _169 = _164;
                                    break;
                                }
                            }
                            float _171 = _149 - (_169 - _168);
                            float _172 = precise::max(_171, _167);
                            float _173 = precise::max(_172, 1.0);
                            bool _175 = (-9223372036854775808.0) < _173;
                            ulong _176 = ulong(long(_173));
                            ulong _178 = _175 ? _176 : 9223372036854775808ul;
                            bool _179 = isnan(_173);
                            bool _181 = 9223372036854775808.0 <= _173;
                            ulong _183 = _181 ? 9223372036854775807ul : _178;
                            ulong _184 = _179 ? 0ul : _183;
                            _185 = _184;
                        }
                        else
                        {
                            _185 = 1ul;
                        }
                        ulong _186 = ulong(min(long(_185), long(_141)));
                        _187 = _138 + _186;
                        bool _188 = long(_138) < long(_187);
                        if (_188)
                        {
                            float _196;
                            ulong _197;
                            _196 = _137;
                            _197 = _138;
                            float _245;
                            ulong _246;
                            float _248;
                            ulong _249;
                            for (;;)
                            {
                                float _198 = _22 / _196;
                                float _199 = _196 + _198;
                                float _200 = _199 * 0.5;
                                float _201 = _22 / _200;
                                float _202 = _200 + _201;
                                float _203 = _202 * 0.5;
                                float _204 = _22 / _203;
                                float _205 = _203 + _204;
                                float _206 = _205 * 0.5;
                                float _207 = _22 / _206;
                                float _208 = _206 + _207;
                                float _209 = _208 * 0.5;
                                float _210 = _22 / _209;
                                float _211 = _209 + _210;
                                float _212 = _211 * 0.5;
                                float _213 = _22 / _212;
                                float _214 = _212 + _213;
                                float _215 = _214 * 0.5;
                                float _216 = _22 / _215;
                                float _217 = _215 + _216;
                                float _218 = _217 * 0.5;
                                float _219 = _22 / _218;
                                float _220 = _218 + _219;
                                float _221 = _220 * 0.5;
                                float _222 = _22 / _221;
                                float _223 = _221 + _222;
                                float _224 = _223 * 0.5;
                                float _225 = _22 / _224;
                                float _226 = _224 + _225;
                                float _227 = _226 * 0.5;
                                float _228 = _22 / _227;
                                float _229 = _227 + _228;
                                float _230 = _229 * 0.5;
                                float _231 = _22 / _230;
                                float _232 = _230 + _231;
                                float _233 = _232 * 0.5;
                                float _234 = _22 / _233;
                                float _235 = _233 + _234;
                                float _236 = _235 * 0.5;
                                float _237 = _22 / _236;
                                float _238 = _236 + _237;
                                float _239 = _238 * 0.5;
                                float _240 = _22 / _239;
                                float _241 = _239 + _240;
                                float _242 = _241 * 0.5;
                                float _243 = _22 / _242;
                                float _244 = _242 + _243;
                                _245 = _244 * 0.5;
                                _246 = _197 + 1ul;
                                bool _247 = long(_246) < long(_187);
                                if (_247)
                                {
                                    _196 = _245;
                                    _197 = _246;
                                    continue;
                                }
                                else
                                {
                                    _248 = _245;
                                    _249 = _246;
                                    break;
                                }
                            }
                            _250 = _248;
                        }
                        else
                        {
                            _250 = _137;
                        }
                        bool _251 = long(_187) < long(_124);
                        bool _252 = int(1u) < int(_140);
                        bool _253 = _251 && _252;
                        if (_253)
                        {
                            uint _257 = _139 + 1u;
                            _85[_257] = _187;
                            _28[_257] = _250;
                            _260 = _257;
                        }
                        else
                        {
                            _260 = _139;
                        }
                        if (_251)
                        {
                            _137 = _250;
                            _138 = _187;
                            _139 = _260;
                            continue;
                        }
                        else
                        {
                            _261 = _250;
                            _262 = _187;
                            _263 = _260;
                            break;
                        }
                    }
                    _264 = _261;
                    _265 = _263;
                }
                else
                {
                    _264 = _126;
                    _265 = _121;
                }
                ulong _266 = _124 * 16ul;
                ulong _267 = _78 - _266;
                ulong _268 = ulong(min(long(_267), long(16ul)));
                uint _269 = uint(_268);
                bool _271 = _269 == 16u;
                if (_271)
                {
                    float _275 = _22 / _264;
                    float _276 = _264 + _275;
                    float _277 = _276 * 0.5;
                    float _278 = _22 / _277;
                    float _279 = _277 + _278;
                    float _280 = _279 * 0.5;
                    float _281 = _22 / _280;
                    float _282 = _280 + _281;
                    float _283 = _282 * 0.5;
                    float _284 = _22 / _283;
                    float _285 = _283 + _284;
                    float _286 = _285 * 0.5;
                    float _287 = _22 / _286;
                    float _288 = _286 + _287;
                    float _289 = _288 * 0.5;
                    float _290 = _22 / _289;
                    float _291 = _289 + _290;
                    float _292 = _291 * 0.5;
                    float _293 = _22 / _292;
                    float _294 = _292 + _293;
                    float _295 = _294 * 0.5;
                    float _296 = _22 / _295;
                    float _297 = _295 + _296;
                    float _298 = _297 * 0.5;
                    float _299 = _22 / _298;
                    float _300 = _298 + _299;
                    float _301 = _300 * 0.5;
                    float _302 = _22 / _301;
                    float _303 = _301 + _302;
                    float _304 = _303 * 0.5;
                    float _305 = _22 / _304;
                    float _306 = _304 + _305;
                    float _307 = _306 * 0.5;
                    float _308 = _22 / _307;
                    float _309 = _307 + _308;
                    float _310 = _309 * 0.5;
                    float _311 = _22 / _310;
                    float _312 = _310 + _311;
                    float _313 = _312 * 0.5;
                    float _314 = _22 / _313;
                    float _315 = _313 + _314;
                    float _316 = _315 * 0.5;
                    float _317 = _22 / _316;
                    float _318 = _316 + _317;
                    float _319 = _318 * 0.5;
                    float _320 = _22 / _319;
                    float _321 = _123 * 0.5;
                    float _322 = 1.0 / _319;
                    bool _323 = _321 == 0.0;
                    float _324 = fma(_321, _322, _122);
                    float _325 = _323 ? _122 : _324;
                    float _326 = _320 * _322;
                    float _327 = -_326;
                    float _328 = fma(_321, _327, _321);
                    float _329 = _323 ? _321 : _328;
                    float _330 = _329 * 0.5;
                    float _331 = 1.0 / _316;
                    bool _332 = _330 == 0.0;
                    float _333 = fma(_330, _331, _325);
                    float _334 = _332 ? _325 : _333;
                    float _335 = _317 * _331;
                    float _336 = -_335;
                    float _337 = fma(_330, _336, _330);
                    float _338 = _332 ? _330 : _337;
                    float _339 = _338 * 0.5;
                    float _340 = 1.0 / _313;
                    bool _341 = _339 == 0.0;
                    float _342 = fma(_339, _340, _334);
                    float _343 = _341 ? _334 : _342;
                    float _344 = _314 * _340;
                    float _345 = -_344;
                    float _346 = fma(_339, _345, _339);
                    float _347 = _341 ? _339 : _346;
                    float _348 = _347 * 0.5;
                    float _349 = 1.0 / _310;
                    bool _350 = _348 == 0.0;
                    float _351 = fma(_348, _349, _343);
                    float _352 = _350 ? _343 : _351;
                    float _353 = _311 * _349;
                    float _354 = -_353;
                    float _355 = fma(_348, _354, _348);
                    float _356 = _350 ? _348 : _355;
                    float _357 = _356 * 0.5;
                    float _358 = 1.0 / _307;
                    bool _359 = _357 == 0.0;
                    float _360 = fma(_357, _358, _352);
                    float _361 = _359 ? _352 : _360;
                    float _362 = _308 * _358;
                    float _363 = -_362;
                    float _364 = fma(_357, _363, _357);
                    float _365 = _359 ? _357 : _364;
                    float _366 = _365 * 0.5;
                    float _367 = 1.0 / _304;
                    bool _368 = _366 == 0.0;
                    float _369 = fma(_366, _367, _361);
                    float _370 = _368 ? _361 : _369;
                    float _371 = _305 * _367;
                    float _372 = -_371;
                    float _373 = fma(_366, _372, _366);
                    float _374 = _368 ? _366 : _373;
                    float _375 = _374 * 0.5;
                    float _376 = 1.0 / _301;
                    bool _377 = _375 == 0.0;
                    float _378 = fma(_375, _376, _370);
                    float _379 = _377 ? _370 : _378;
                    float _380 = _302 * _376;
                    float _381 = -_380;
                    float _382 = fma(_375, _381, _375);
                    float _383 = _377 ? _375 : _382;
                    float _384 = _383 * 0.5;
                    float _385 = 1.0 / _298;
                    bool _386 = _384 == 0.0;
                    float _387 = fma(_384, _385, _379);
                    float _388 = _386 ? _379 : _387;
                    float _389 = _299 * _385;
                    float _390 = -_389;
                    float _391 = fma(_384, _390, _384);
                    float _392 = _386 ? _384 : _391;
                    float _393 = _392 * 0.5;
                    float _394 = 1.0 / _295;
                    bool _395 = _393 == 0.0;
                    float _396 = fma(_393, _394, _388);
                    float _397 = _395 ? _388 : _396;
                    float _398 = _296 * _394;
                    float _399 = -_398;
                    float _400 = fma(_393, _399, _393);
                    float _401 = _395 ? _393 : _400;
                    float _402 = _401 * 0.5;
                    float _403 = 1.0 / _292;
                    bool _404 = _402 == 0.0;
                    float _405 = fma(_402, _403, _397);
                    float _406 = _404 ? _397 : _405;
                    float _407 = _293 * _403;
                    float _408 = -_407;
                    float _409 = fma(_402, _408, _402);
                    float _410 = _404 ? _402 : _409;
                    float _411 = _410 * 0.5;
                    float _412 = 1.0 / _289;
                    bool _413 = _411 == 0.0;
                    float _414 = fma(_411, _412, _406);
                    float _415 = _413 ? _406 : _414;
                    float _416 = _290 * _412;
                    float _417 = -_416;
                    float _418 = fma(_411, _417, _411);
                    float _419 = _413 ? _411 : _418;
                    float _420 = _419 * 0.5;
                    float _421 = 1.0 / _286;
                    bool _422 = _420 == 0.0;
                    float _423 = fma(_420, _421, _415);
                    float _424 = _422 ? _415 : _423;
                    float _425 = _287 * _421;
                    float _426 = -_425;
                    float _427 = fma(_420, _426, _420);
                    float _428 = _422 ? _420 : _427;
                    float _429 = _428 * 0.5;
                    float _430 = 1.0 / _283;
                    bool _431 = _429 == 0.0;
                    float _432 = fma(_429, _430, _424);
                    float _433 = _431 ? _424 : _432;
                    float _434 = _284 * _430;
                    float _435 = -_434;
                    float _436 = fma(_429, _435, _429);
                    float _437 = _431 ? _429 : _436;
                    float _438 = _437 * 0.5;
                    float _439 = 1.0 / _280;
                    bool _440 = _438 == 0.0;
                    float _441 = fma(_438, _439, _433);
                    float _442 = _440 ? _433 : _441;
                    float _443 = _281 * _439;
                    float _444 = -_443;
                    float _445 = fma(_438, _444, _438);
                    float _446 = _440 ? _438 : _445;
                    float _447 = _446 * 0.5;
                    float _448 = 1.0 / _277;
                    bool _449 = _447 == 0.0;
                    float _450 = fma(_447, _448, _442);
                    float _451 = _449 ? _442 : _450;
                    float _452 = _278 * _448;
                    float _453 = -_452;
                    float _454 = fma(_447, _453, _447);
                    float _455 = _449 ? _447 : _454;
                    float _456 = _455 * 0.5;
                    float _457 = 1.0 / _264;
                    bool _458 = _456 == 0.0;
                    float _459 = fma(_456, _457, _451);
                    float _460 = _458 ? _451 : _459;
                    float _461 = _275 * _457;
                    float _462 = -_461;
                    float _463 = fma(_456, _462, _456);
                    float _464 = _458 ? _456 : _463;
                    _550 = _460;
                    _551 = _464;
                }
                else
                {
                    bool _468 = int(0u) < int(_269);
                    if (_468)
                    {
                        float _475;
                        uint _476;
                        _475 = _264;
                        _476 = 0u;
                        float _479;
                        uint _481;
                        float _483;
                        uint _484;
                        for (;;)
                        {
                            float _477 = _22 / _475;
                            float _478 = _475 + _477;
                            _479 = _478 * 0.5;
                            _467[_476] = _475;
                            _481 = _476 + 1u;
                            bool _482 = int(_481) < int(_269);
                            if (_482)
                            {
                                _475 = _479;
                                _476 = _481;
                                continue;
                            }
                            else
                            {
                                _483 = _479;
                                _484 = _481;
                                break;
                            }
                        }
                    }
                    uint _486 = _269 + 4294967295u;
                    bool _487 = int(4294967295u) < int(_486);
                    float _512;
                    float _513;
                    if (_487)
                    {
                        float _495;
                        float _496;
                        uint _497;
                        _495 = _122;
                        _496 = _123;
                        _497 = _486;
                        float _503;
                        float _506;
                        uint _507;
                        float _509;
                        float _510;
                        uint _511;
                        for (;;)
                        {
                            float _499 = _467[_497];
                            float _500 = _496 * 0.5;
                            float _501 = _22 / _499;
                            float _502 = 1.0 / _499;
                            _503 = fma(_500, _502, _495);
                            float _504 = _501 * _502;
                            float _505 = -_504;
                            _506 = fma(_500, _505, _500);
                            _507 = _497 + 4294967295u;
                            bool _508 = int(4294967295u) < int(_507);
                            if (_508)
                            {
                                _495 = _503;
                                _496 = _506;
                                _497 = _507;
                                continue;
                            }
                            else
                            {
                                _509 = _503;
                                _510 = _506;
                                _511 = _507;
                                break;
                            }
                        }
                        _512 = _509;
                        _513 = _510;
                    }
                    else
                    {
                        _512 = _122;
                        _513 = _123;
                    }
                    bool _515 = isnan(_512 + _513);
                    float _548;
                    float _549;
                    if (_515)
                    {
                        float _546;
                        float _547;
                        if (_487)
                        {
                            float _526;
                            float _527;
                            uint _528;
                            _526 = _122;
                            _527 = _123;
                            _528 = _486;
                            float _536;
                            float _540;
                            uint _541;
                            float _543;
                            float _544;
                            uint _545;
                            for (;;)
                            {
                                float _530 = _467[_528];
                                float _531 = _527 * 0.5;
                                float _532 = _22 / _530;
                                float _533 = 1.0 / _530;
                                bool _534 = _531 == 0.0;
                                float _535 = fma(_531, _533, _526);
                                _536 = _534 ? _526 : _535;
                                float _537 = _532 * _533;
                                float _538 = -_537;
                                float _539 = fma(_531, _538, _531);
                                _540 = _534 ? _531 : _539;
                                _541 = _528 + 4294967295u;
                                bool _542 = int(4294967295u) < int(_541);
                                if (_542)
                                {
                                    _526 = _536;
                                    _527 = _540;
                                    _528 = _541;
                                    continue;
                                }
                                else
                                {
                                    _543 = _536;
                                    _544 = _540;
                                    _545 = _541;
                                    break;
                                }
                            }
                            _546 = _543;
                            _547 = _544;
                        }
                        else
                        {
                            _546 = _122;
                            _547 = _123;
                        }
                        _548 = _546;
                        _549 = _547;
                    }
                    else
                    {
                        _548 = _512;
                        _549 = _513;
                    }
                    _550 = _548;
                    _551 = _549;
                }
                ulong _553 = _85[_265];
                bool _554 = _553 == _124;
                uint _555 = _265 + 4294967295u;
                _556 = _554 ? _555 : _265;
                _557 = _124 + 18446744073709551615ul;
                bool _558 = long(18446744073709551615ul) < long(_557);
                if (_558)
                {
                    _121 = _556;
                    _122 = _550;
                    _123 = _551;
                    _124 = _557;
                    continue;
                }
                else
                {
                    _559 = _556;
                    _560 = _550;
                    _561 = _551;
                    _562 = _557;
                    break;
                }
            }
            _563 = _560;
            _564 = _561;
        }
        else
        {
            _563 = -0.0;
            _564 = _76;
        }
        _565 = _563;
        _566 = _564;
    }
    else
    {
        _565 = -0.0;
        _566 = _76;
    }
    uint _571 = arguments.at36;
    bool _572 = _571 != 0u;
    if (_572)
    {
        ulong _577 = arguments.at24;
        device float* _578 = reinterpret_cast<device float*>(_577);
        long _579 = long(0ul);
        float _581 = _578[_579];
        float _582 = _581 + (_565 + _566);
        long _583 = long(0ul);
        _578[_583] = _582;
    }
    long _585 = long(0ul);
    _73[_585] = 0.0;
}
