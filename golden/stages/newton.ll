; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @k0_newton.strided.task(ptr noalias readonly align 8 dereferenceable(32) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone) #0 {
entry:
  %v2 = icmp ult i32 %first, %last
  br i1 %v2, label %loop6, label %end5

loop6:                                            ; preds = %entry, %done19
  %v8 = phi i32 [ %v39, %done19 ], [ %first, %entry ]
  %v9 = getelementptr i8, ptr %block, i64 8
  %v10 = load i64, ptr %v9, align 8, !invariant.load !0
  %v11 = inttoptr i64 %v10 to ptr
  %v12 = getelementptr i8, ptr %block, i64 16
  %v13 = load i64, ptr %v12, align 8, !invariant.load !0
  %v14 = inttoptr i64 %v13 to ptr
  %v15 = add i64 0, 0
  %v16 = getelementptr float, ptr %v11, i64 %v15
  %v17 = load float, ptr %v16, align 4, !invariant.load !0
  br label %loop18

loop18:                                           ; preds = %end29, %loop6
  %v20 = phi float [ %v17, %loop6 ], [ %v36, %end29 ]
  %v21 = fmul float %v20, %v20
  %v22 = add i64 0, 0
  %v23 = getelementptr float, ptr %v11, i64 %v22
  %v24 = load float, ptr %v23, align 4, !invariant.load !0
  %v25 = fmul float 0x3FF00418A0000000, %v24
  %v26 = fcmp olt float %v25, %v21
  br i1 %v26, label %then27, label %end29

then27:                                           ; preds = %loop18
  %v30 = add i64 0, 0
  %v31 = getelementptr float, ptr %v11, i64 %v30
  %v32 = load float, ptr %v31, align 4, !invariant.load !0
  %v33 = fdiv float %v32, %v20
  %v34 = fadd float %v20, %v33
  %v35 = fmul float 5.000000e-01, %v34
  br label %end29

end29:                                            ; preds = %loop18, %then27
  %v36 = phi float [ %v35, %then27 ], [ %v20, %loop18 ]
  br i1 %v26, label %loop18, label %done19

done19:                                           ; preds = %end29
  %v37 = add i64 0, 0
  %v38 = getelementptr float, ptr %v14, i64 %v37
  store float %v36, ptr %v38, align 4
  %v39 = add nuw i32 %v8, 1
  %v40 = icmp ult i32 %v39, %last
  br i1 %v40, label %loop6, label %end5

end5:                                             ; preds = %entry, %done19
  ret void
}

; Function Attrs: nounwind
define hidden void @k0_newton.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #1 {
entry:
  %slot2 = alloca i32, align 4
  %slot3 = alloca i32, align 4
  store i32 8064, ptr %slot3, align 4
  %v1 = icmp ne i32 %flag, 0
  call void @llvm.x86.sse.stmxcsr(ptr %slot2)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot3)
  call void @k0_newton.strided.task(ptr %block, ptr %workspace, i32 %first, i32 %last, i1 %v1)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot2)
  ret void
}

; Function Attrs: noinline nounwind
define internal float @atomic_add.f32.0ptr.0i1.0float(ptr %p0, i1 %p1, float %p2) #0 {
entry:
  br i1 %p1, label %then1, label %else2

then1:                                            ; preds = %entry
  %v4 = load float, ptr %p0, align 4
  %v5 = fadd float %v4, %p2
  store float %v5, ptr %p0, align 4
  br label %end3

else2:                                            ; preds = %entry
  %v6 = atomicrmw fadd ptr %p0, float %p2 monotonic, align 4
  br label %end3

end3:                                             ; preds = %else2, %then1
  %v7 = phi float [ %v4, %then1 ], [ %v6, %else2 ]
  ret float %v7
}

; Function Attrs: noinline nounwind
define internal void @k1_newton_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(40) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone) #0 {
entry:
  %v2 = icmp ult i32 %first, %last
  br i1 %v2, label %loop6, label %end5

loop6:                                            ; preds = %entry, %end324
  %v8 = phi i32 [ %v328, %end324 ], [ %first, %entry ]
  %v9 = getelementptr i8, ptr %block, i64 8
  %v10 = load i64, ptr %v9, align 8, !invariant.load !0
  %v11 = inttoptr i64 %v10 to ptr
  %v12 = getelementptr i8, ptr %block, i64 16
  %v13 = load i64, ptr %v12, align 8, !invariant.load !0
  %v14 = inttoptr i64 %v13 to ptr
  %v15 = getelementptr i8, ptr %block, i64 24
  %v16 = load i64, ptr %v15, align 8, !invariant.load !0
  %v17 = inttoptr i64 %v16 to ptr
  %v18 = add i64 0, 0
  %v19 = getelementptr float, ptr %v11, i64 %v18
  %v20 = load float, ptr %v19, align 4, !invariant.load !0
  %v21 = getelementptr i8, ptr %workspace, i64 0
  br label %loop22

loop22:                                           ; preds = %end51, %loop6
  %v24 = phi i64 [ 16, %loop6 ], [ %v41, %end51 ]
  %v25 = phi i64 [ 0, %loop6 ], [ %v42, %end51 ]
  %v26 = phi float [ %v20, %loop6 ], [ %v58, %end51 ]
  %v27 = icmp eq i64 %v25, %v24
  %v31 = icmp slt i64 %v25, 1024
  %or.cond = and i1 %v27, %v31
  br i1 %or.cond, label %then32, label %end30

then32:                                           ; preds = %loop22
  %v35 = trunc i64 %v25 to i32
  %v36 = and i32 4, 31
  %v37 = ashr i32 %v35, %v36
  %v38 = getelementptr float, ptr %v21, i32 %v37
  store float %v26, ptr %v38, align 4
  %v39 = add i64 %v25, 16
  br label %end30

end30:                                            ; preds = %loop22, %then32
  %v41 = phi i64 [ %v24, %loop22 ], [ %v39, %then32 ]
  %v42 = add i64 %v25, 1
  %v43 = fmul float %v26, %v26
  %v44 = add i64 0, 0
  %v45 = getelementptr float, ptr %v11, i64 %v44
  %v46 = load float, ptr %v45, align 4, !invariant.load !0
  %v47 = fmul float 0x3FF00418A0000000, %v46
  %v48 = fcmp olt float %v47, %v43
  br i1 %v48, label %then49, label %end51

then49:                                           ; preds = %end30
  %v52 = add i64 0, 0
  %v53 = getelementptr float, ptr %v11, i64 %v52
  %v54 = load float, ptr %v53, align 4, !invariant.load !0
  %v55 = fdiv float %v54, %v26
  %v56 = fadd float %v26, %v55
  %v57 = fmul float 5.000000e-01, %v56
  br label %end51

end51:                                            ; preds = %end30, %then49
  %v58 = phi float [ %v57, %then49 ], [ %v26, %end30 ]
  br i1 %v48, label %loop22, label %done23

done23:                                           ; preds = %end51
  %v59 = add i64 0, 0
  %v60 = getelementptr float, ptr %v14, i64 %v59
  %v61 = load float, ptr %v60, align 4
  %v62 = add i64 0, 0
  %v63 = getelementptr float, ptr %v14, i64 %v62
  store float 0.000000e+00, ptr %v63, align 4
  %v64 = sub i64 %v42, 1
  %v65 = sub i64 %v64, 1
  %v66 = and i64 4, 63
  %v67 = ashr i64 %v65, %v66
  %v68 = getelementptr i8, ptr %workspace, i64 256
  %v69 = icmp sle i64 0, %v67
  br i1 %v69, label %then70, label %end72

then70:                                           ; preds = %done23
  %v73 = getelementptr i64, ptr %v68, i32 0
  store i64 0, ptr %v73, align 8
  %v74 = getelementptr float, ptr %v21, i32 0
  store float %v20, ptr %v74, align 4
  %v75 = sub i32 64, 1
  %v76 = sext i32 %v75 to i64
  %v77 = add i64 %v76, %v76
  %v78 = sub i64 %v77, %v67
  %v79 = call i64 @llvm.smin.i64(i64 %v67, i64 %v78)
  %v80 = call i64 @llvm.smax.i64(i64 %v79, i64 0)
  %v81 = trunc i64 %v80 to i32
  %v82 = sub i32 %v81, 0
  %v83 = sub i32 %v82, 1
  %v84 = udiv i32 %v83, 1
  %v85 = add i32 %v84, 1
  %v86 = icmp slt i32 0, %v81
  br i1 %v86, label %loop90, label %end89

loop90:                                           ; preds = %then70, %loop90
  %v92 = phi i32 [ %v97, %loop90 ], [ 0, %then70 ]
  %v93 = phi i32 [ %v98, %loop90 ], [ %v85, %then70 ]
  %v94 = add i32 %v92, 1
  %v95 = sext i32 %v94 to i64
  %v96 = getelementptr i64, ptr %v68, i32 %v94
  store i64 %v95, ptr %v96, align 8
  %v97 = add nsw i32 %v92, 1
  %v98 = sub i32 %v93, 1
  %v99 = icmp ne i32 %v97, %v81
  br i1 %v99, label %loop90, label %end89

end89:                                            ; preds = %then70, %loop90
  %v100 = sub i64 %v67, -1
  %v101 = sub i64 %v100, 1
  %v102 = udiv i64 %v101, 1
  %v103 = add i64 %v102, 1
  %v104 = icmp slt i64 -1, %v67
  br i1 %v104, label %loop108, label %end72

loop108:                                          ; preds = %end89, %end265
  %v110 = phi i64 [ %v313, %end265 ], [ %v67, %end89 ]
  %v111 = phi i64 [ %v314, %end265 ], [ %v103, %end89 ]
  %v112 = phi i32 [ %v312, %end265 ], [ %v81, %end89 ]
  %v113 = phi float [ %v307, %end265 ], [ %v61, %end89 ]
  %v114 = getelementptr float, ptr %v21, i32 %v112
  %v115 = load float, ptr %v114, align 4
  %v116 = getelementptr i64, ptr %v68, i32 %v112
  %v117 = load i64, ptr %v116, align 8
  %v118 = icmp slt i64 %v117, %v110
  br i1 %v118, label %loop122, label %end121

loop122:                                          ; preds = %loop108, %end217
  %v124 = phi float [ %v211, %end217 ], [ %v115, %loop108 ]
  %v125 = phi i64 [ %v167, %end217 ], [ %v117, %loop108 ]
  %v126 = phi i32 [ %v221, %end217 ], [ %v112, %loop108 ]
  %v127 = sub i32 64, %v126
  %v128 = sub i64 %v110, %v125
  %v129 = sext i32 %v127 to i64
  %v130 = icmp slt i64 %v129, %v128
  br i1 %v130, label %then131, label %end133

then131:                                          ; preds = %loop122
  %v134 = sitofp i64 %v128 to float
  %v135 = fadd float %v134, 1.000000e+00
  %v136 = sitofp i32 %v127 to float
  br label %loop137

loop137:                                          ; preds = %loop137, %then131
  %v139 = phi float [ 0.000000e+00, %then131 ], [ %v143, %loop137 ]
  %v141 = phi float [ 0.000000e+00, %then131 ], [ %v142, %loop137 ]
  %v142 = phi float [ 1.000000e+00, %then131 ], [ %v147, %loop137 ]
  %v143 = fadd float %v139, 1.000000e+00
  %v144 = fadd float %v136, %v143
  %v145 = fmul float %v142, %v144
  %v146 = fdiv float %v145, %v143
  %v147 = call float @llvm.roundeven.f32(float %v146)
  %v148 = fcmp olt float %v147, %v135
  br i1 %v148, label %loop137, label %done138

done138:                                          ; preds = %loop137
  %v149 = fsub float %v147, %v142
  %v150 = fsub float %v135, %v149
  %v151 = fcmp ogt float %v141, %v150
  %v152 = select i1 %v151, float %v141, float %v150
  %v153 = fcmp uno float %v150, %v150
  %v154 = select i1 %v153, float %v141, float %v152
  %v155 = fcmp ult float %v154, 1.000000e+00
  %v156 = select i1 %v155, float 1.000000e+00, float %v154
  %v157 = fcmp olt float 0xC3E0000000000000, %v156
  %v158 = fptosi float %v156 to i64
  %v159 = freeze i64 %v158
  %v160 = select i1 %v157, i64 %v159, i64 -9223372036854775808
  %v161 = fcmp uno float %v156, %v156
  %v162 = fcmp ole float 0x43E0000000000000, %v156
  %v163 = select i1 %v162, i64 9223372036854775807, i64 %v160
  %v164 = select i1 %v161, i64 0, i64 %v163
  br label %end133

end133:                                           ; preds = %loop122, %done138
  %v165 = phi i64 [ %v164, %done138 ], [ 1, %loop122 ]
  %v166 = call i64 @llvm.smin.i64(i64 %v165, i64 %v128)
  %v167 = add i64 %v125, %v166
  %v168 = sub i64 %v167, %v125
  %v169 = sub i64 %v168, 1
  %v170 = udiv i64 %v169, 1
  %v171 = add i64 %v170, 1
  %v172 = icmp slt i64 %v125, %v167
  br i1 %v172, label %loop176, label %end175

loop176:                                          ; preds = %end133, %end188
  %v178 = phi i64 [ %v208, %end188 ], [ %v125, %end133 ]
  %v179 = phi i64 [ %v209, %end188 ], [ %v171, %end133 ]
  %v180 = phi float [ %v207, %end188 ], [ %v124, %end133 ]
  %v181 = sub i32 16, 0
  %v182 = sub i32 %v181, 1
  %v183 = udiv i32 %v182, 1
  %v184 = add i32 %v183, 1
  %v185 = icmp slt i32 0, 16
  br i1 %v185, label %loop189, label %end188

loop189:                                          ; preds = %loop176, %loop189
  %v191 = phi i32 [ %v204, %loop189 ], [ 0, %loop176 ]
  %v192 = phi i32 [ %v205, %loop189 ], [ %v184, %loop176 ]
  %v193 = phi float [ %v202, %loop189 ], [ %v180, %loop176 ]
  %v197 = add i64 0, 0
  %v198 = getelementptr float, ptr %v11, i64 %v197
  %v199 = load float, ptr %v198, align 4, !invariant.load !0
  %v200 = fdiv float %v199, %v193
  %v201 = fadd float %v193, %v200
  %v202 = fmul float 5.000000e-01, %v201
  %v204 = add nsw i32 %v191, 1
  %v205 = sub i32 %v192, 1
  %v206 = icmp ne i32 %v204, 16
  br i1 %v206, label %loop189, label %end188

end188:                                           ; preds = %loop176, %loop189
  %v207 = phi float [ %v202, %loop189 ], [ %v180, %loop176 ]
  %v208 = add nsw i64 %v178, 1
  %v209 = sub i64 %v179, 1
  %v210 = icmp ne i64 %v208, %v167
  br i1 %v210, label %loop176, label %end175

end175:                                           ; preds = %end133, %end188
  %v211 = phi float [ %v207, %end188 ], [ %v124, %end133 ]
  %v212 = icmp slt i64 %v167, %v110
  %v213 = icmp slt i32 1, %v127
  %v214 = and i1 %v212, %v213
  br i1 %v214, label %then215, label %end217

then215:                                          ; preds = %end175
  %v218 = add i32 %v126, 1
  %v219 = getelementptr i64, ptr %v68, i32 %v218
  store i64 %v167, ptr %v219, align 8
  %v220 = getelementptr float, ptr %v21, i32 %v218
  store float %v211, ptr %v220, align 4
  br label %end217

end217:                                           ; preds = %end175, %then215
  %v221 = phi i32 [ %v218, %then215 ], [ %v126, %end175 ]
  br i1 %v212, label %loop122, label %end121

end121:                                           ; preds = %loop108, %end217
  %v222 = phi float [ %v211, %end217 ], [ %v115, %loop108 ]
  %v223 = phi i32 [ %v221, %end217 ], [ %v112, %loop108 ]
  %v224 = mul i64 %v110, 16
  %v225 = sub i64 %v64, %v224
  %v226 = call i64 @llvm.smin.i64(i64 %v225, i64 16)
  %v227 = trunc i64 %v226 to i32
  %v228 = getelementptr i8, ptr %workspace, i64 768
  %v229 = sub i32 %v227, 0
  %v230 = sub i32 %v229, 1
  %v231 = udiv i32 %v230, 1
  %v232 = add i32 %v231, 1
  %v233 = icmp slt i32 0, %v227
  br i1 %v233, label %loop237, label %end236

loop237:                                          ; preds = %end121, %loop237
  %v239 = phi i32 [ %v253, %loop237 ], [ 0, %end121 ]
  %v240 = phi i32 [ %v254, %loop237 ], [ %v232, %end121 ]
  %v241 = phi float [ %v250, %loop237 ], [ %v222, %end121 ]
  %v245 = add i64 0, 0
  %v246 = getelementptr float, ptr %v11, i64 %v245
  %v247 = load float, ptr %v246, align 4, !invariant.load !0
  %v248 = fdiv float %v247, %v241
  %v249 = fadd float %v241, %v248
  %v250 = fmul float 5.000000e-01, %v249
  %v252 = getelementptr float, ptr %v228, i32 %v239
  store float %v241, ptr %v252, align 4
  %v253 = add nsw i32 %v239, 1
  %v254 = sub i32 %v240, 1
  %v255 = icmp ne i32 %v253, %v227
  br i1 %v255, label %loop237, label %end236

end236:                                           ; preds = %end121, %loop237
  %v257 = sub i32 %v227, 1
  %v258 = sub i32 %v257, -1
  %v259 = sub i32 %v258, 1
  %v260 = udiv i32 %v259, 1
  %v261 = add i32 %v260, 1
  %v262 = icmp slt i32 -1, %v257
  br i1 %v262, label %loop266, label %end265

loop266:                                          ; preds = %end236, %end275
  %v268 = phi i32 [ %v304, %end275 ], [ %v257, %end236 ]
  %v269 = phi i32 [ %v305, %end275 ], [ %v261, %end236 ]
  %v270 = phi float [ %v293, %end275 ], [ %v113, %end236 ]
  %v271 = getelementptr float, ptr %v228, i32 %v268
  %v272 = load float, ptr %v271, align 4
  %v276 = add i64 0, 0
  %v277 = getelementptr float, ptr %v11, i64 %v276
  %v278 = load float, ptr %v277, align 4, !invariant.load !0
  %v279 = fcmp oeq float %v270, 0.000000e+00
  %v280 = fmul float %v270, 5.000000e-01
  %v281 = select i1 %v279, float 0.000000e+00, float %v280
  %v282 = fdiv float %v278, %v272
  %v283 = fdiv float 1.000000e+00, %v272
  %v284 = fcmp oeq float %v281, 0.000000e+00
  %v285 = fmul float %v281, %v283
  %v286 = select i1 %v284, float 0.000000e+00, float %v285
  %v287 = fdiv float 1.000000e+00, %v272
  %v288 = fmul float %v282, %v287
  %v289 = fneg float %v288
  %v290 = fcmp oeq float %v281, 0.000000e+00
  %v291 = fmul float %v281, %v289
  %v292 = select i1 %v290, float 0.000000e+00, float %v291
  %v293 = fadd float %v281, %v292
  %v294 = getelementptr i8, ptr %block, i64 36
  %v295 = load i32, ptr %v294, align 4, !invariant.load !0
  %v296 = icmp ne i32 %v295, 0
  br i1 %v296, label %then297, label %end275

then297:                                          ; preds = %loop266
  %v300 = add i64 0, 0
  %v301 = getelementptr float, ptr %v17, i64 %v300
  %v302 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v301, i1 %alone, float %v286)
  br label %end275

end275:                                           ; preds = %then297, %loop266
  %v304 = add nsw i32 %v268, -1
  %v305 = sub i32 %v269, 1
  %v306 = icmp ne i32 %v304, -1
  br i1 %v306, label %loop266, label %end265

end265:                                           ; preds = %end236, %end275
  %v307 = phi float [ %v293, %end275 ], [ %v113, %end236 ]
  %v308 = getelementptr i64, ptr %v68, i32 %v223
  %v309 = load i64, ptr %v308, align 8
  %v310 = icmp eq i64 %v309, %v110
  %v311 = sub i32 %v223, 1
  %v312 = select i1 %v310, i32 %v311, i32 %v223
  %v313 = add nsw i64 %v110, -1
  %v314 = sub i64 %v111, 1
  %v315 = icmp ne i64 %v313, -1
  br i1 %v315, label %loop108, label %end72

end72:                                            ; preds = %done23, %end265, %end89
  %v318 = phi float [ %v61, %end89 ], [ %v307, %end265 ], [ %v61, %done23 ]
  %v319 = getelementptr i8, ptr %block, i64 36
  %v320 = load i32, ptr %v319, align 4, !invariant.load !0
  %v321 = icmp ne i32 %v320, 0
  br i1 %v321, label %then322, label %end324

then322:                                          ; preds = %end72
  %v325 = add i64 0, 0
  %v326 = getelementptr float, ptr %v17, i64 %v325
  %v327 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v326, i1 %alone, float %v318)
  br label %end324

end324:                                           ; preds = %end72, %then322
  %v328 = add nuw i32 %v8, 1
  %v329 = icmp ult i32 %v328, %last
  br i1 %v329, label %loop6, label %end5

end5:                                             ; preds = %entry, %end324
  ret void
}

; Function Attrs: nounwind
define hidden void @k1_newton_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #1 {
entry:
  %slot2 = alloca i32, align 4
  %slot3 = alloca i32, align 4
  store i32 8064, ptr %slot3, align 4
  %v1 = icmp ne i32 %flag, 0
  call void @llvm.x86.sse.stmxcsr(ptr %slot2)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot3)
  call void @k1_newton_adjoint.strided.task(ptr %block, ptr %workspace, i32 %first, i32 %last, i1 %v1)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot2)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.roundeven.f32(float) #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #2

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #2

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #3

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #4

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #3 = { nounwind }
attributes #4 = { nounwind memory(argmem: write) }

!0 = !{}
