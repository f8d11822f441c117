; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal void @k0_newton.strided.task(ptr noalias readonly align 8 dereferenceable(32) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %done20
  %slot1.0 = phi i32 [ %slot1.2, %done20 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v52, %done20 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = add i64 0, 0
  %v17 = getelementptr float, ptr %v12, i64 %v16
  %v18 = load float, ptr %v17, align 4, !invariant.load !0
  br label %loop19

loop19:                                           ; preds = %end42, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end42 ]
  %v21 = phi float [ %v18, %loop7 ], [ %v49, %end42 ]
  %v23 = sub i32 %slot1.1, 14
  %v24 = icmp slt i32 %v23, 0
  br i1 %v24, label %then25, label %end27, !prof !1

then25:                                           ; preds = %loop19
  %v28 = call preserve_allcc i32 @stops(ptr %poll)
  %v29 = icmp ne i32 %v28, 0
  br i1 %v29, label %common.ret, label %end27, !prof !1

common.ret:                                       ; preds = %done20, %entry, %then25
  ret void

end27:                                            ; preds = %loop19, %then25
  %slot1.2 = phi i32 [ 1048576, %then25 ], [ %v23, %loop19 ]
  %v34 = fmul float %v21, %v21
  %v35 = add i64 0, 0
  %v36 = getelementptr float, ptr %v12, i64 %v35
  %v37 = load float, ptr %v36, align 4, !invariant.load !0
  %v38 = fmul float 0x3FF00418A0000000, %v37
  %v39 = fcmp olt float %v38, %v34
  br i1 %v39, label %then40, label %end42

then40:                                           ; preds = %end27
  %v43 = add i64 0, 0
  %v44 = getelementptr float, ptr %v12, i64 %v43
  %v45 = load float, ptr %v44, align 4, !invariant.load !0
  %v46 = fdiv float %v45, %v21
  %v47 = fadd float %v21, %v46
  %v48 = fmul float 5.000000e-01, %v47
  br label %end42

end42:                                            ; preds = %end27, %then40
  %v49 = phi float [ %v48, %then40 ], [ %v21, %end27 ]
  br i1 %v39, label %loop19, label %done20

done20:                                           ; preds = %end42
  %v50 = add i64 0, 0
  %v51 = getelementptr float, ptr %v15, i64 %v50
  store float %v49, ptr %v51, align 4
  %v52 = add nuw i32 %v9, 1
  %v53 = icmp ult i32 %v52, %last
  br i1 %v53, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #0 {
entry:
  %v1 = ptrtoint ptr %poll to i64
  %v2 = icmp ne i64 %v1, 0
  br i1 %v2, label %then3, label %end5

then3:                                            ; preds = %entry
  %v6 = load ptr, ptr %poll, align 8
  %v7 = call i32 %v6(ptr %poll)
  br label %end5

end5:                                             ; preds = %entry, %then3
  %v8 = phi i32 [ %v7, %then3 ], [ 0, %entry ]
  ret i32 %v8
}

; Function Attrs: noinline nounwind
define internal float @atomic_add.f32.0ptr.0i1.0float(ptr %p0, i1 %p1, float %p2) #1 {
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
define internal void @k0_newton_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(40) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #1 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %common.ret

loop7:                                            ; preds = %entry, %end480
  %slot1.0 = phi i32 [ %slot1.25, %end480 ], [ 1048576, %entry ]
  %v9 = phi i32 [ %v484, %end480 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 8
  %v11 = load i64, ptr %v10, align 8, !invariant.load !0
  %v12 = inttoptr i64 %v11 to ptr
  %v13 = getelementptr i8, ptr %block, i64 16
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = add i64 0, 0
  %v20 = getelementptr float, ptr %v12, i64 %v19
  %v21 = load float, ptr %v20, align 4, !invariant.load !0
  %v22 = getelementptr i8, ptr %workspace, i64 0
  br label %loop23

loop23:                                           ; preds = %end64, %loop7
  %slot1.1 = phi i32 [ %slot1.0, %loop7 ], [ %slot1.2, %end64 ]
  %v25 = phi i64 [ 16, %loop7 ], [ %v54, %end64 ]
  %v26 = phi i64 [ 0, %loop7 ], [ %v55, %end64 ]
  %v27 = phi float [ %v21, %loop7 ], [ %v71, %end64 ]
  %v29 = sub i32 %slot1.1, 27
  %v30 = icmp slt i32 %v29, 0
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop23
  %v34 = call preserve_allcc i32 @stops(ptr %poll)
  %v35 = icmp ne i32 %v34, 0
  br i1 %v35, label %common.ret, label %end33, !prof !1

common.ret:                                       ; preds = %end480, %entry, %then404, %then349, %then272, %then221, %then193, %then159, %then113, %then31
  ret void

end33:                                            ; preds = %loop23, %then31
  %slot1.2 = phi i32 [ 1048576, %then31 ], [ %v29, %loop23 ]
  %v40 = icmp eq i64 %v26, %v25
  %v44 = icmp slt i64 %v26, 1024
  %or.cond = and i1 %v40, %v44
  br i1 %or.cond, label %then45, label %end43

then45:                                           ; preds = %end33
  %v48 = trunc i64 %v26 to i32
  %v49 = and i32 4, 31
  %v50 = ashr i32 %v48, %v49
  %v51 = getelementptr float, ptr %v22, i32 %v50
  store float %v27, ptr %v51, align 4
  %v52 = add i64 %v26, 16
  br label %end43

end43:                                            ; preds = %end33, %then45
  %v54 = phi i64 [ %v25, %end33 ], [ %v52, %then45 ]
  %v55 = add i64 %v26, 1
  %v56 = fmul float %v27, %v27
  %v57 = add i64 0, 0
  %v58 = getelementptr float, ptr %v12, i64 %v57
  %v59 = load float, ptr %v58, align 4, !invariant.load !0
  %v60 = fmul float 0x3FF00418A0000000, %v59
  %v61 = fcmp olt float %v60, %v56
  br i1 %v61, label %then62, label %end64

then62:                                           ; preds = %end43
  %v65 = add i64 0, 0
  %v66 = getelementptr float, ptr %v12, i64 %v65
  %v67 = load float, ptr %v66, align 4, !invariant.load !0
  %v68 = fdiv float %v67, %v27
  %v69 = fadd float %v27, %v68
  %v70 = fmul float 5.000000e-01, %v69
  br label %end64

end64:                                            ; preds = %end43, %then62
  %v71 = phi float [ %v70, %then62 ], [ %v27, %end43 ]
  br i1 %v61, label %loop23, label %done24

done24:                                           ; preds = %end64
  %v72 = add i64 0, 0
  %v73 = getelementptr float, ptr %v15, i64 %v72
  %v74 = load float, ptr %v73, align 4
  %v75 = add i64 0, 0
  %v76 = getelementptr float, ptr %v15, i64 %v75
  store float 0.000000e+00, ptr %v76, align 4
  %v77 = sub i64 %v55, 1
  %v78 = sub i64 %v77, 1
  %v79 = and i64 4, 63
  %v80 = ashr i64 %v78, %v79
  %v81 = getelementptr i8, ptr %workspace, i64 256
  %v82 = icmp sle i64 0, %v80
  br i1 %v82, label %then83, label %end85

then83:                                           ; preds = %done24
  %v86 = getelementptr i64, ptr %v81, i32 0
  store i64 0, ptr %v86, align 8
  %v87 = getelementptr float, ptr %v22, i32 0
  store float %v21, ptr %v87, align 4
  %v88 = sub i32 64, 1
  %v89 = sext i32 %v88 to i64
  %v90 = add i64 %v89, %v89
  %v91 = sub i64 %v90, %v80
  %v92 = call i64 @llvm.smin.i64(i64 %v80, i64 %v91)
  %v93 = call i64 @llvm.smax.i64(i64 %v92, i64 0)
  %v94 = trunc i64 %v93 to i32
  %v95 = sub i32 %v94, 0
  %v96 = sub i32 %v95, 1
  %v97 = udiv i32 %v96, 1
  %v98 = add i32 %v97, 1
  %v99 = icmp slt i32 0, %v94
  br i1 %v99, label %loop103, label %end102

loop103:                                          ; preds = %then83, %done125
  %slot1.3 = phi i32 [ %slot1.4, %done125 ], [ %slot1.2, %then83 ]
  %v105 = phi i32 [ %v135, %done125 ], [ %v98, %then83 ]
  %v106 = phi i32 [ %v123, %done125 ], [ 0, %then83 ]
  %v108 = call i32 @llvm.umin.i32(i32 %v105, i32 16384)
  %v109 = mul i32 %v108, 4
  %v111 = sub i32 %slot1.3, %v109
  %v112 = icmp slt i32 %v111, 0
  br i1 %v112, label %then113, label %end115, !prof !1

then113:                                          ; preds = %loop103
  %v116 = call preserve_allcc i32 @stops(ptr %poll)
  %v117 = icmp ne i32 %v116, 0
  br i1 %v117, label %common.ret, label %end115, !prof !1

end115:                                           ; preds = %loop103, %then113
  %slot1.4 = phi i32 [ 1048576, %then113 ], [ %v111, %loop103 ]
  %v122 = mul i32 %v108, 1
  %v123 = add i32 %v106, %v122
  br label %loop124

loop124:                                          ; preds = %loop124, %end115
  %v126 = phi i32 [ %v108, %end115 ], [ %v133, %loop124 ]
  %v127 = phi i32 [ %v106, %end115 ], [ %v132, %loop124 ]
  %v129 = add i32 %v127, 1
  %v130 = sext i32 %v129 to i64
  %v131 = getelementptr i64, ptr %v81, i32 %v129
  store i64 %v130, ptr %v131, align 8
  %v132 = add nsw i32 %v127, 1
  %v133 = sub i32 %v126, 1
  %v134 = icmp ne i32 %v132, %v123
  br i1 %v134, label %loop124, label %done125

done125:                                          ; preds = %loop124
  %v135 = sub i32 %v105, %v108
  %v136 = icmp ne i32 %v135, 0
  %v137 = and i1 true, %v136
  br i1 %v137, label %loop103, label %end102

end102:                                           ; preds = %then83, %done125
  %slot1.5 = phi i32 [ %slot1.4, %done125 ], [ %slot1.2, %then83 ]
  %v138 = sub i64 %v80, -1
  %v139 = sub i64 %v138, 1
  %v140 = udiv i64 %v139, 1
  %v141 = add i64 %v140, 1
  %v142 = icmp slt i64 -1, %v80
  br i1 %v142, label %loop146, label %end85

loop146:                                          ; preds = %end102, %done171
  %slot1.6 = phi i32 [ %slot1.9, %done171 ], [ %slot1.5, %end102 ]
  %v148 = phi i64 [ %v469, %done171 ], [ %v141, %end102 ]
  %v149 = phi i64 [ %v169, %done171 ], [ %v80, %end102 ]
  %v151 = phi i32 [ %v465, %done171 ], [ %v94, %end102 ]
  %v152 = phi float [ %v460, %done171 ], [ %v74, %end102 ]
  %v153 = call i64 @llvm.umin.i64(i64 %v148, i64 16384)
  %v154 = trunc i64 %v153 to i32
  %v155 = mul i32 %v154, 20
  %v157 = sub i32 %slot1.6, %v155
  %v158 = icmp slt i32 %v157, 0
  br i1 %v158, label %then159, label %end161, !prof !1

then159:                                          ; preds = %loop146
  %v162 = call preserve_allcc i32 @stops(ptr %poll)
  %v163 = icmp ne i32 %v162, 0
  br i1 %v163, label %common.ret, label %end161, !prof !1

end161:                                           ; preds = %loop146, %then159
  %slot1.7 = phi i32 [ 1048576, %then159 ], [ %v157, %loop146 ]
  %v168 = mul i64 %v153, -1
  %v169 = add i64 %v149, %v168
  br label %loop170

loop170:                                          ; preds = %end392, %end161
  %slot1.8 = phi i32 [ %slot1.7, %end161 ], [ %slot1.9, %end392 ]
  %v172 = phi i64 [ %v153, %end161 ], [ %v467, %end392 ]
  %v173 = phi i64 [ %v149, %end161 ], [ %v466, %end392 ]
  %v175 = phi i32 [ %v151, %end161 ], [ %v465, %end392 ]
  %v176 = phi float [ %v152, %end161 ], [ %v460, %end392 ]
  %v177 = getelementptr float, ptr %v22, i32 %v175
  %v178 = load float, ptr %v177, align 4
  %v179 = getelementptr i64, ptr %v81, i32 %v175
  %v180 = load i64, ptr %v179, align 8
  %v181 = icmp slt i64 %v180, %v173
  br i1 %v181, label %loop185, label %end184

loop185:                                          ; preds = %loop170, %end318
  %slot1.10 = phi i32 [ %slot1.17, %end318 ], [ %slot1.8, %loop170 ]
  %v187 = phi float [ %v312, %end318 ], [ %v178, %loop170 ]
  %v188 = phi i64 [ %v254, %end318 ], [ %v180, %loop170 ]
  %v189 = phi i32 [ %v322, %end318 ], [ %v175, %loop170 ]
  %v191 = sub i32 %slot1.10, 35
  %v192 = icmp slt i32 %v191, 0
  br i1 %v192, label %then193, label %end195, !prof !1

then193:                                          ; preds = %loop185
  %v196 = call preserve_allcc i32 @stops(ptr %poll)
  %v197 = icmp ne i32 %v196, 0
  br i1 %v197, label %common.ret, label %end195, !prof !1

end195:                                           ; preds = %loop185, %then193
  %slot1.11 = phi i32 [ 1048576, %then193 ], [ %v191, %loop185 ]
  %v202 = sub i32 64, %v189
  %v203 = sub i64 %v173, %v188
  %v204 = sext i32 %v202 to i64
  %v205 = icmp slt i64 %v204, %v203
  br i1 %v205, label %then206, label %end208

then206:                                          ; preds = %end195
  %v209 = sitofp i64 %v203 to float
  %v210 = fadd float %v209, 1.000000e+00
  %v211 = sitofp i32 %v202 to float
  br label %loop212

loop212:                                          ; preds = %end223, %then206
  %slot1.12 = phi i32 [ %slot1.11, %then206 ], [ %slot1.13, %end223 ]
  %v214 = phi float [ 0.000000e+00, %then206 ], [ %v230, %end223 ]
  %v216 = phi float [ 0.000000e+00, %then206 ], [ %v217, %end223 ]
  %v217 = phi float [ 1.000000e+00, %then206 ], [ %v234, %end223 ]
  %v219 = sub i32 %slot1.12, 7
  %v220 = icmp slt i32 %v219, 0
  br i1 %v220, label %then221, label %end223, !prof !1

then221:                                          ; preds = %loop212
  %v224 = call preserve_allcc i32 @stops(ptr %poll)
  %v225 = icmp ne i32 %v224, 0
  br i1 %v225, label %common.ret, label %end223, !prof !1

end223:                                           ; preds = %loop212, %then221
  %slot1.13 = phi i32 [ 1048576, %then221 ], [ %v219, %loop212 ]
  %v230 = fadd float %v214, 1.000000e+00
  %v231 = fadd float %v211, %v230
  %v232 = fmul float %v217, %v231
  %v233 = fdiv float %v232, %v230
  %v234 = call float @llvm.roundeven.f32(float %v233)
  %v235 = fcmp olt float %v234, %v210
  br i1 %v235, label %loop212, label %done213

done213:                                          ; preds = %end223
  %v236 = fsub float %v234, %v217
  %v237 = fsub float %v210, %v236
  %v238 = fcmp ogt float %v216, %v237
  %v239 = select i1 %v238, float %v216, float %v237
  %v240 = fcmp uno float %v237, %v237
  %v241 = select i1 %v240, float %v216, float %v239
  %v242 = fcmp ult float %v241, 1.000000e+00
  %v243 = select i1 %v242, float 1.000000e+00, float %v241
  %v244 = fcmp olt float 0xC3E0000000000000, %v243
  %v245 = fptosi float %v243 to i64
  %v246 = freeze i64 %v245
  %v247 = select i1 %v244, i64 %v246, i64 -9223372036854775808
  %v248 = fcmp uno float %v243, %v243
  %v249 = fcmp ole float 0x43E0000000000000, %v243
  %v250 = select i1 %v249, i64 9223372036854775807, i64 %v247
  %v251 = select i1 %v248, i64 0, i64 %v250
  br label %end208

end208:                                           ; preds = %end195, %done213
  %slot1.14 = phi i32 [ %slot1.13, %done213 ], [ %slot1.11, %end195 ]
  %v252 = phi i64 [ %v251, %done213 ], [ 1, %end195 ]
  %v253 = call i64 @llvm.smin.i64(i64 %v252, i64 %v203)
  %v254 = add i64 %v188, %v253
  %v255 = sub i64 %v254, %v188
  %v256 = sub i64 %v255, 1
  %v257 = udiv i64 %v256, 1
  %v258 = add i64 %v257, 1
  %v259 = icmp slt i64 %v188, %v254
  br i1 %v259, label %loop263, label %end262

loop263:                                          ; preds = %end208, %end288
  %slot1.15 = phi i32 [ %slot1.16, %end288 ], [ %slot1.14, %end208 ]
  %v265 = phi i64 [ %v310, %end288 ], [ %v258, %end208 ]
  %v266 = phi i64 [ %v309, %end288 ], [ %v188, %end208 ]
  %v268 = phi float [ %v308, %end288 ], [ %v187, %end208 ]
  %v270 = sub i32 %slot1.15, 145
  %v271 = icmp slt i32 %v270, 0
  br i1 %v271, label %then272, label %end274, !prof !1

then272:                                          ; preds = %loop263
  %v275 = call preserve_allcc i32 @stops(ptr %poll)
  %v276 = icmp ne i32 %v275, 0
  br i1 %v276, label %common.ret, label %end274, !prof !1

end274:                                           ; preds = %loop263, %then272
  %slot1.16 = phi i32 [ 1048576, %then272 ], [ %v270, %loop263 ]
  %v281 = sub i32 16, 0
  %v282 = sub i32 %v281, 1
  %v283 = udiv i32 %v282, 1
  %v284 = add i32 %v283, 1
  %v285 = icmp slt i32 0, 16
  br i1 %v285, label %loop289, label %end288

loop289:                                          ; preds = %end274, %loop289
  %v291 = phi i32 [ %v306, %loop289 ], [ %v284, %end274 ]
  %v292 = phi i32 [ %v305, %loop289 ], [ 0, %end274 ]
  %v294 = phi float [ %v303, %loop289 ], [ %v268, %end274 ]
  %v298 = add i64 0, 0
  %v299 = getelementptr float, ptr %v12, i64 %v298
  %v300 = load float, ptr %v299, align 4, !invariant.load !0
  %v301 = fdiv float %v300, %v294
  %v302 = fadd float %v294, %v301
  %v303 = fmul float 5.000000e-01, %v302
  %v305 = add nsw i32 %v292, 1
  %v306 = sub i32 %v291, 1
  %v307 = icmp ne i32 %v305, 16
  br i1 %v307, label %loop289, label %end288

end288:                                           ; preds = %end274, %loop289
  %v308 = phi float [ %v303, %loop289 ], [ %v268, %end274 ]
  %v309 = add nsw i64 %v266, 1
  %v310 = sub i64 %v265, 1
  %v311 = icmp ne i64 %v309, %v254
  br i1 %v311, label %loop263, label %end262

end262:                                           ; preds = %end208, %end288
  %slot1.17 = phi i32 [ %slot1.16, %end288 ], [ %slot1.14, %end208 ]
  %v312 = phi float [ %v308, %end288 ], [ %v187, %end208 ]
  %v313 = icmp slt i64 %v254, %v173
  %v314 = icmp slt i32 1, %v202
  %v315 = and i1 %v313, %v314
  br i1 %v315, label %then316, label %end318

then316:                                          ; preds = %end262
  %v319 = add i32 %v189, 1
  %v320 = getelementptr i64, ptr %v81, i32 %v319
  store i64 %v254, ptr %v320, align 8
  %v321 = getelementptr float, ptr %v22, i32 %v319
  store float %v312, ptr %v321, align 4
  br label %end318

end318:                                           ; preds = %end262, %then316
  %v322 = phi i32 [ %v319, %then316 ], [ %v189, %end262 ]
  br i1 %v313, label %loop185, label %end184

end184:                                           ; preds = %loop170, %end318
  %slot1.18 = phi i32 [ %slot1.17, %end318 ], [ %slot1.8, %loop170 ]
  %v323 = phi float [ %v312, %end318 ], [ %v178, %loop170 ]
  %v324 = phi i32 [ %v322, %end318 ], [ %v175, %loop170 ]
  %v325 = mul i64 %v173, 16
  %v326 = sub i64 %v77, %v325
  %v327 = call i64 @llvm.smin.i64(i64 %v326, i64 16)
  %v328 = trunc i64 %v327 to i32
  %v329 = getelementptr i8, ptr %workspace, i64 768
  %v330 = sub i32 %v328, 0
  %v331 = sub i32 %v330, 1
  %v332 = udiv i32 %v331, 1
  %v333 = add i32 %v332, 1
  %v334 = icmp slt i32 0, %v328
  br i1 %v334, label %loop338, label %end337

loop338:                                          ; preds = %end184, %done361
  %slot1.19 = phi i32 [ %slot1.20, %done361 ], [ %slot1.18, %end184 ]
  %v340 = phi i32 [ %v380, %done361 ], [ %v333, %end184 ]
  %v341 = phi i32 [ %v359, %done361 ], [ 0, %end184 ]
  %v343 = phi float [ %v374, %done361 ], [ %v323, %end184 ]
  %v344 = call i32 @llvm.umin.i32(i32 %v340, i32 16384)
  %v345 = mul i32 %v344, 10
  %v347 = sub i32 %slot1.19, %v345
  %v348 = icmp slt i32 %v347, 0
  br i1 %v348, label %then349, label %end351, !prof !1

then349:                                          ; preds = %loop338
  %v352 = call preserve_allcc i32 @stops(ptr %poll)
  %v353 = icmp ne i32 %v352, 0
  br i1 %v353, label %common.ret, label %end351, !prof !1

end351:                                           ; preds = %loop338, %then349
  %slot1.20 = phi i32 [ 1048576, %then349 ], [ %v347, %loop338 ]
  %v358 = mul i32 %v344, 1
  %v359 = add i32 %v341, %v358
  br label %loop360

loop360:                                          ; preds = %loop360, %end351
  %v362 = phi i32 [ %v344, %end351 ], [ %v378, %loop360 ]
  %v363 = phi i32 [ %v341, %end351 ], [ %v377, %loop360 ]
  %v365 = phi float [ %v343, %end351 ], [ %v374, %loop360 ]
  %v369 = add i64 0, 0
  %v370 = getelementptr float, ptr %v12, i64 %v369
  %v371 = load float, ptr %v370, align 4, !invariant.load !0
  %v372 = fdiv float %v371, %v365
  %v373 = fadd float %v365, %v372
  %v374 = fmul float 5.000000e-01, %v373
  %v376 = getelementptr float, ptr %v329, i32 %v363
  store float %v365, ptr %v376, align 4
  %v377 = add nsw i32 %v363, 1
  %v378 = sub i32 %v362, 1
  %v379 = icmp ne i32 %v377, %v359
  br i1 %v379, label %loop360, label %done361

done361:                                          ; preds = %loop360
  %v380 = sub i32 %v340, %v344
  %v381 = icmp ne i32 %v380, 0
  %v382 = and i1 true, %v381
  br i1 %v382, label %loop338, label %end337

end337:                                           ; preds = %end184, %done361
  %slot1.21 = phi i32 [ %slot1.20, %done361 ], [ %slot1.18, %end184 ]
  %v384 = sub i32 %v328, 1
  %v385 = sub i32 %v384, -1
  %v386 = sub i32 %v385, 1
  %v387 = udiv i32 %v386, 1
  %v388 = add i32 %v387, 1
  %v389 = icmp slt i32 -1, %v384
  br i1 %v389, label %loop393, label %end392

loop393:                                          ; preds = %end337, %done416
  %slot1.22 = phi i32 [ %slot1.23, %done416 ], [ %slot1.21, %end337 ]
  %v395 = phi i32 [ %v457, %done416 ], [ %v388, %end337 ]
  %v396 = phi i32 [ %v414, %done416 ], [ %v384, %end337 ]
  %v398 = phi float [ %v443, %done416 ], [ %v176, %end337 ]
  %v399 = call i32 @llvm.umin.i32(i32 %v395, i32 16384)
  %v400 = mul i32 %v399, 28
  %v402 = sub i32 %slot1.22, %v400
  %v403 = icmp slt i32 %v402, 0
  br i1 %v403, label %then404, label %end406, !prof !1

then404:                                          ; preds = %loop393
  %v407 = call preserve_allcc i32 @stops(ptr %poll)
  %v408 = icmp ne i32 %v407, 0
  br i1 %v408, label %common.ret, label %end406, !prof !1

end406:                                           ; preds = %loop393, %then404
  %slot1.23 = phi i32 [ 1048576, %then404 ], [ %v402, %loop393 ]
  %v413 = mul i32 %v399, -1
  %v414 = add i32 %v396, %v413
  br label %loop415

loop415:                                          ; preds = %end425, %end406
  %v417 = phi i32 [ %v399, %end406 ], [ %v455, %end425 ]
  %v418 = phi i32 [ %v396, %end406 ], [ %v454, %end425 ]
  %v420 = phi float [ %v398, %end406 ], [ %v443, %end425 ]
  %v421 = getelementptr float, ptr %v329, i32 %v418
  %v422 = load float, ptr %v421, align 4
  %v426 = add i64 0, 0
  %v427 = getelementptr float, ptr %v12, i64 %v426
  %v428 = load float, ptr %v427, align 4, !invariant.load !0
  %v429 = fcmp oeq float %v420, 0.000000e+00
  %v430 = fmul float %v420, 5.000000e-01
  %v431 = select i1 %v429, float 0.000000e+00, float %v430
  %v432 = fdiv float %v428, %v422
  %v433 = fdiv float 1.000000e+00, %v422
  %v434 = fcmp oeq float %v431, 0.000000e+00
  %v435 = fmul float %v431, %v433
  %v436 = select i1 %v434, float 0.000000e+00, float %v435
  %v437 = fdiv float 1.000000e+00, %v422
  %v438 = fmul float %v432, %v437
  %v439 = fneg float %v438
  %v440 = fcmp oeq float %v431, 0.000000e+00
  %v441 = fmul float %v431, %v439
  %v442 = select i1 %v440, float 0.000000e+00, float %v441
  %v443 = fadd float %v431, %v442
  %v444 = getelementptr i8, ptr %block, i64 36
  %v445 = load i32, ptr %v444, align 4, !invariant.load !0
  %v446 = icmp ne i32 %v445, 0
  br i1 %v446, label %then447, label %end425

then447:                                          ; preds = %loop415
  %v450 = add i64 0, 0
  %v451 = getelementptr float, ptr %v18, i64 %v450
  %v452 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v451, i1 %alone, float %v436)
  br label %end425

end425:                                           ; preds = %then447, %loop415
  %v454 = add nsw i32 %v418, -1
  %v455 = sub i32 %v417, 1
  %v456 = icmp ne i32 %v454, %v414
  br i1 %v456, label %loop415, label %done416

done416:                                          ; preds = %end425
  %v457 = sub i32 %v395, %v399
  %v458 = icmp ne i32 %v457, 0
  %v459 = and i1 true, %v458
  br i1 %v459, label %loop393, label %end392

end392:                                           ; preds = %end337, %done416
  %slot1.9 = phi i32 [ %slot1.23, %done416 ], [ %slot1.21, %end337 ]
  %v460 = phi float [ %v443, %done416 ], [ %v176, %end337 ]
  %v461 = getelementptr i64, ptr %v81, i32 %v324
  %v462 = load i64, ptr %v461, align 8
  %v463 = icmp eq i64 %v462, %v173
  %v464 = sub i32 %v324, 1
  %v465 = select i1 %v463, i32 %v464, i32 %v324
  %v466 = add nsw i64 %v173, -1
  %v467 = sub i64 %v172, 1
  %v468 = icmp ne i64 %v466, %v169
  br i1 %v468, label %loop170, label %done171

done171:                                          ; preds = %end392
  %v469 = sub i64 %v148, %v153
  %v470 = icmp ne i64 %v469, 0
  %v471 = and i1 true, %v470
  br i1 %v471, label %loop146, label %end85

end85:                                            ; preds = %done24, %done171, %end102
  %slot1.25 = phi i32 [ %slot1.5, %end102 ], [ %slot1.9, %done171 ], [ %slot1.2, %done24 ]
  %v474 = phi float [ %v74, %end102 ], [ %v460, %done171 ], [ %v74, %done24 ]
  %v475 = getelementptr i8, ptr %block, i64 36
  %v476 = load i32, ptr %v475, align 4, !invariant.load !0
  %v477 = icmp ne i32 %v476, 0
  br i1 %v477, label %then478, label %end480

then478:                                          ; preds = %end85
  %v481 = add i64 0, 0
  %v482 = getelementptr float, ptr %v18, i64 %v481
  %v483 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v482, i1 %alone, float %v474)
  br label %end480

end480:                                           ; preds = %end85, %then478
  %v484 = add nuw i32 %v9, 1
  %v485 = icmp ult i32 %v484, %last
  br i1 %v485, label %loop7, label %common.ret
}

; Function Attrs: nounwind
define hidden void @k0_newton_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
entry:
  %slot7 = alloca i32, align 4
  %slot8 = alloca i32, align 4
  store i32 8064, ptr %slot8, align 4
  %v1 = and i32 %flag, 1
  %v2 = icmp ne i32 %v1, 0
  %v3 = and i32 %flag, 2
  %v4 = icmp ne i32 %v3, 0
  %v5 = getelementptr i8, ptr %workspace, i64 -64
  %v6 = select i1 %v4, ptr %v5, ptr null
  call void @llvm.x86.sse.stmxcsr(ptr %slot7)
  call void @llvm.x86.sse.ldmxcsr(ptr %slot8)
  br label %loop9

loop9:                                            ; preds = %end20, %entry
  %v11 = phi i32 [ %first, %entry ], [ %v14, %end20 ]
  %v12 = sub i32 %last, %v11
  %v13 = call i32 @llvm.umin.i32(i32 %v12, i32 4194304)
  %v14 = add i32 %v11, %v13
  %v15 = call preserve_allcc i32 @stops(ptr %v6)
  %v16 = icmp ne i32 %v15, 0
  %v17 = xor i1 %v16, true
  br i1 %v17, label %then18, label %end20, !prof !2

then18:                                           ; preds = %loop9
  call void @k0_newton_adjoint.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare float @llvm.roundeven.f32(float) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.umin.i64(i64, i64) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #4

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #5

attributes #0 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #1 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}
