// metal/k0_scale_dense.metal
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
    ulong at32;
    uint at40;
    uint at44;
    uint at48;
    uint at52;
    float at56;
};

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_scale_dense(constant Arguments& arguments [[buffer(0)]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]])
{
    uint _11 = gl_WorkGroupID.x;
    uint _13 = _11 * 1024u;
    uint _17 = _13 + gl_LocalInvocationIndex;
    uint _18 = _13 + 1024u;
    uint _27 = arguments.at48;
    bool _29 = _18 <= _27;
    if (_29)
    {
        uint _35 = arguments.at44;
        uint _36 = _17 + _35;
        uint _38 = _17 + 256u;
        uint _39 = _38 + _35;
        uint _41 = _17 + 512u;
        uint _42 = _41 + _35;
        uint _44 = _17 + 768u;
        uint _45 = _44 + _35;
        ulong _49 = arguments.at8;
        ulong _50 = ulong(int(_36));
        device float* _52 = reinterpret_cast<device float*>(_49);
        long _54 = long(_50);
        float _56 = _52[_54];
        ulong _57 = ulong(int(_39));
        long _58 = long(_57);
        float _60 = _52[_58];
        ulong _61 = ulong(int(_42));
        long _62 = long(_61);
        float _64 = _52[_62];
        ulong _65 = ulong(int(_45));
        long _66 = long(_65);
        float _68 = _52[_66];
        float _72 = arguments.at56;
        float _73 = _72 * _56;
        float _74 = _72 * _60;
        float _75 = _72 * _64;
        float _76 = _72 * _68;
        float _77 = _73 * _56;
        float _78 = _74 * _60;
        float _79 = _75 * _64;
        float _80 = _76 * _68;
        ulong _83 = arguments.at24;
        ulong _84 = ulong(int(_36));
        device float* _85 = reinterpret_cast<device float*>(_83);
        long _86 = long(_84);
        _85[_86] = _77;
        ulong _88 = ulong(int(_39));
        long _89 = long(_88);
        _85[_89] = _78;
        ulong _91 = ulong(int(_42));
        long _92 = long(_91);
        _85[_92] = _79;
        ulong _94 = ulong(int(_45));
        long _95 = long(_94);
        _85[_95] = _80;
    }
    else
    {
        bool _97 = _17 < _27;
        if (_97)
        {
            uint _101 = arguments.at44;
            float _103 = arguments.at56;
            ulong _105 = arguments.at8;
            ulong _107 = arguments.at24;
            uint _112;
            _112 = _17;
            uint _125;
            uint _128;
            for (;;)
            {
                uint _113 = _112 + _101;
                ulong _114 = ulong(int(_113));
                device float* _115 = reinterpret_cast<device float*>(_105);
                long _116 = long(_114);
                float _118 = _115[_116];
                float _119 = _103 * _118;
                float _120 = _119 * _118;
                ulong _121 = ulong(int(_113));
                device float* _122 = reinterpret_cast<device float*>(_107);
                long _123 = long(_121);
                _122[_123] = _120;
                _125 = _112 + 256u;
                uint _126 = _27 - _112;
                bool _127 = 256u < _126;
                if (_127)
                {
                    _112 = _125;
                    continue;
                }
                else
                {
                    _128 = _125;
                    break;
                }
            }
        }
    }
}

// metal/k0_scale_strided.metal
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
    ulong at32;
    uint at40;
    uint at44;
    uint at48;
    uint at52;
    float at56;
};

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_scale_strided(constant Arguments& arguments [[buffer(0)]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]])
{
    uint _11 = gl_WorkGroupID.x;
    uint _13 = _11 * 256u;
    uint _17 = _13 + gl_LocalInvocationIndex;
    uint _26 = arguments.at48;
    bool _28 = _17 < _26;
    if (_28)
    {
        uint _33 = arguments.at44;
        uint _34 = _17 + _33;
        ulong _35 = ulong(int(_34));
        ulong _39 = arguments.at16;
        ulong _40 = _35 * _39;
        ulong _43 = arguments.at8;
        device float* _45 = reinterpret_cast<device float*>(_43);
        long _47 = long(_40);
        float _49 = _45[_47];
        float _53 = arguments.at56;
        float _54 = _53 * _49;
        float _55 = _54 * _49;
        ulong _58 = arguments.at32;
        ulong _59 = _35 * _58;
        ulong _62 = arguments.at24;
        device float* _63 = reinterpret_cast<device float*>(_62);
        long _64 = long(_59);
        _63[_64] = _55;
    }
}

// metal/k0_scale_adjoint_dense.metal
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

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_scale_adjoint_dense(constant Arguments& arguments [[buffer(0)]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]])
{
    uint _11 = gl_WorkGroupID.x;
    uint _13 = _11 * 1024u;
    uint _17 = _13 + gl_LocalInvocationIndex;
    uint _18 = _13 + 1024u;
    uint _27 = arguments.at64;
    bool _29 = _18 <= _27;
    if (_29)
    {
        uint _35 = arguments.at60;
        uint _36 = _17 + _35;
        uint _38 = _17 + 256u;
        uint _39 = _38 + _35;
        uint _41 = _17 + 512u;
        uint _42 = _41 + _35;
        uint _44 = _17 + 768u;
        uint _45 = _44 + _35;
        ulong _49 = arguments.at8;
        ulong _50 = ulong(int(_36));
        device float* _52 = reinterpret_cast<device float*>(_49);
        long _54 = long(_50);
        float _56 = _52[_54];
        ulong _57 = ulong(int(_39));
        long _58 = long(_57);
        float _60 = _52[_58];
        ulong _61 = ulong(int(_42));
        long _62 = long(_61);
        float _64 = _52[_62];
        ulong _65 = ulong(int(_45));
        long _66 = long(_65);
        float _68 = _52[_66];
        ulong _71 = arguments.at24;
        ulong _72 = ulong(int(_36));
        device float* _73 = reinterpret_cast<device float*>(_71);
        long _74 = long(_72);
        float _76 = _73[_74];
        ulong _77 = ulong(int(_39));
        long _78 = long(_77);
        float _80 = _73[_78];
        ulong _81 = ulong(int(_42));
        long _82 = long(_81);
        float _84 = _73[_82];
        ulong _85 = ulong(int(_45));
        long _86 = long(_85);
        float _88 = _73[_86];
        float _92 = arguments.at72;
        float _93 = _92 * _56;
        float _94 = _92 * _60;
        float _95 = _92 * _64;
        float _96 = _92 * _68;
        bool _98 = _76 == 0.0;
        float _99 = _76 * _93;
        float _100 = _98 ? 0.0 : _99;
        bool _101 = _80 == 0.0;
        float _102 = _80 * _94;
        float _103 = _101 ? 0.0 : _102;
        bool _104 = _84 == 0.0;
        float _105 = _84 * _95;
        float _106 = _104 ? 0.0 : _105;
        bool _107 = _88 == 0.0;
        float _108 = _88 * _96;
        float _109 = _107 ? 0.0 : _108;
        float _111 = _100 * 2.0;
        float _112 = _103 * 2.0;
        float _113 = _106 * 2.0;
        float _114 = _109 * 2.0;
        uint _117 = arguments.at76;
        bool _119 = _117 != 0u;
        if (_119)
        {
            ulong _124 = arguments.at40;
            ulong _125 = ulong(int(_36));
            device float* _126 = reinterpret_cast<device float*>(_124);
            long _127 = long(_125);
            float _129 = _126[_127];
            ulong _130 = ulong(int(_39));
            long _131 = long(_130);
            float _133 = _126[_131];
            ulong _134 = ulong(int(_42));
            long _135 = long(_134);
            float _137 = _126[_135];
            ulong _138 = ulong(int(_45));
            long _139 = long(_138);
            float _141 = _126[_139];
            float _142 = _129 + _111;
            float _143 = _133 + _112;
            float _144 = _137 + _113;
            float _145 = _141 + _114;
            ulong _146 = ulong(int(_36));
            long _147 = long(_146);
            _126[_147] = _142;
            ulong _149 = ulong(int(_39));
            long _150 = long(_149);
            _126[_150] = _143;
            ulong _152 = ulong(int(_42));
            long _153 = long(_152);
            _126[_153] = _144;
            ulong _155 = ulong(int(_45));
            long _156 = long(_155);
            _126[_156] = _145;
        }
        ulong _158 = ulong(int(_36));
        long _159 = long(_158);
        _73[_159] = 0.0;
        ulong _161 = ulong(int(_39));
        long _162 = long(_161);
        _73[_162] = 0.0;
        ulong _164 = ulong(int(_42));
        long _165 = long(_164);
        _73[_165] = 0.0;
        ulong _167 = ulong(int(_45));
        long _168 = long(_167);
        _73[_168] = 0.0;
    }
    else
    {
        bool _170 = _17 < _27;
        if (_170)
        {
            uint _174 = arguments.at60;
            float _176 = arguments.at72;
            uint _178 = arguments.at76;
            ulong _180 = arguments.at8;
            ulong _182 = arguments.at24;
            ulong _184 = arguments.at40;
            uint _221;
            uint _224;
            uint _189 = _17;
            for (;;)
            {
                uint _190 = _189 + _174;
                ulong _191 = ulong(int(_190));
                device float* _192 = reinterpret_cast<device float*>(_180);
                long _193 = long(_191);
                float _195 = _192[_193];
                ulong _196 = ulong(int(_190));
                device float* _197 = reinterpret_cast<device float*>(_182);
                long _198 = long(_196);
                float _200 = _197[_198];
                float _201 = _176 * _195;
                bool _202 = _200 == 0.0;
                float _203 = _200 * _201;
                float _204 = _202 ? 0.0 : _203;
                float _205 = _204 * 2.0;
                bool _206 = _178 != 0u;
                if (_206)
                {
                    ulong _209 = ulong(int(_190));
                    device float* _210 = reinterpret_cast<device float*>(_184);
                    long _211 = long(_209);
                    float _213 = _210[_211];
                    float _214 = _213 + _205;
                    ulong _215 = ulong(int(_190));
                    long _216 = long(_215);
                    _210[_216] = _214;
                }
                ulong _218 = ulong(int(_190));
                long _219 = long(_218);
                _197[_219] = 0.0;
                _221 = _189 + 256u;
                uint _222 = _27 - _189;
                bool _223 = 256u < _222;
                if (_223)
                {
                    _189 = _221;
                    continue;
                }
                else
                {
                    _224 = _221;
                    break;
                }
            }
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

[[max_total_threads_per_threadgroup(256)]]
kernel void k0_scale_adjoint_strided(constant Arguments& arguments [[buffer(0)]], uint3 gl_WorkGroupID [[threadgroup_position_in_grid]], uint gl_LocalInvocationIndex [[thread_index_in_threadgroup]])
{
    uint _11 = gl_WorkGroupID.x;
    uint _13 = _11 * 256u;
    uint _17 = _13 + gl_LocalInvocationIndex;
    uint _26 = arguments.at64;
    bool _28 = _17 < _26;
    if (_28)
    {
        uint _33 = arguments.at60;
        uint _34 = _17 + _33;
        ulong _35 = ulong(int(_34));
        ulong _39 = arguments.at16;
        ulong _40 = _35 * _39;
        ulong _43 = arguments.at8;
        device float* _45 = reinterpret_cast<device float*>(_43);
        long _47 = long(_40);
        float _49 = _45[_47];
        ulong _52 = arguments.at32;
        ulong _53 = _35 * _52;
        ulong _56 = arguments.at24;
        device float* _57 = reinterpret_cast<device float*>(_56);
        long _58 = long(_53);
        float _60 = _57[_58];
        float _64 = arguments.at72;
        float _65 = _64 * _49;
        bool _67 = _60 == 0.0;
        float _68 = _60 * _65;
        float _69 = _67 ? 0.0 : _68;
        float _71 = _69 * 2.0;
        uint _74 = arguments.at76;
        bool _76 = _74 != 0u;
        if (_76)
        {
            ulong _81 = arguments.at48;
            ulong _82 = _35 * _81;
            ulong _85 = arguments.at40;
            device float* _86 = reinterpret_cast<device float*>(_85);
            long _87 = long(_82);
            float _89 = _86[_87];
            float _90 = _89 + _71;
            long _91 = long(_82);
            _86[_91] = _90;
        }
        long _93 = long(_53);
        _57[_93] = 0.0;
    }
}
