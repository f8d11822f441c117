; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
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
define internal void @k0_lookup.dense.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = sub i32 1, 1
  %v4 = add i32 %first, %v3
  %v5 = udiv i32 %v4, 1
  %v6 = sub i32 1, 1
  %v7 = add i32 %last, %v6
  %v8 = udiv i32 %v7, 1
  %v9 = icmp ult i32 %v5, %v8
  br i1 %v9, label %then10, label %end12

then10:                                           ; preds = %entry
  %v15 = sub i32 %v8, %v5
  br label %loop16

loop16:                                           ; preds = %end119, %then10
  %slot65.0 = phi <8 x double> [ splat (double -0.000000e+00), %then10 ], [ %slot65.1, %end119 ]
  %slot66.0 = phi i64 [ 0, %then10 ], [ %slot66.1, %end119 ]
  %v18 = phi i32 [ 0, %then10 ], [ %v206, %end119 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end119 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v204, %end119 ]
  %v21 = getelementptr i8, ptr %block, i64 56
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = and i32 %v24, -8
  %v27 = add i32 %v19, %v26
  %v28 = icmp ult i32 %v19, %v27
  br i1 %v28, label %loop32, label %end31

loop32:                                           ; preds = %loop16, %end78
  %slot65.2 = phi <8 x double> [ %v71, %end78 ], [ %slot65.0, %loop16 ]
  %v34 = phi i32 [ %v114, %end78 ], [ %v19, %loop16 ]
  %v35 = getelementptr i8, ptr %block, i64 52
  %v36 = load i32, ptr %v35, align 4, !invariant.load !0
  %v37 = add i32 %v36, %v34
  %v38 = getelementptr i8, ptr %block, i64 8
  %v39 = load i64, ptr %v38, align 8, !invariant.load !0
  %v40 = inttoptr i64 %v39 to ptr
  %v41 = getelementptr i8, ptr %block, i64 24
  %v42 = load i64, ptr %v41, align 8, !invariant.load !0
  %v43 = inttoptr i64 %v42 to ptr
  %v44 = getelementptr i8, ptr %block, i64 40
  %v45 = load i64, ptr %v44, align 8, !invariant.load !0
  %v46 = inttoptr i64 %v45 to ptr
  %v47 = getelementptr i32, ptr %v40, i32 %v37
  %v48 = load <8 x i32>, ptr %v47, align 4, !invariant.load !0
  %v49 = icmp slt <8 x i32> %v48, zeroinitializer
  %v50 = getelementptr i8, ptr %block, i64 64
  %v51 = load i32, ptr %v50, align 4, !invariant.load !0
  %v52 = insertelement <8 x i32> poison, i32 %v51, i32 0
  %v53 = shufflevector <8 x i32> %v52, <8 x i32> poison, <8 x i32> zeroinitializer
  %v54 = add <8 x i32> %v48, %v53
  %v55 = select <8 x i1> %v49, <8 x i32> %v54, <8 x i32> %v48
  %v56 = getelementptr i8, ptr %block, i64 64
  %v57 = load i32, ptr %v56, align 4, !invariant.load !0
  %v58 = insertelement <8 x i32> poison, i32 %v57, i32 0
  %v59 = shufflevector <8 x i32> %v58, <8 x i32> poison, <8 x i32> zeroinitializer
  %v60 = icmp ult <8 x i32> %v55, %v59
  %v61 = getelementptr float, ptr %v43, <8 x i32> %v55
  %v62 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v61, <8 x i1> %v60, <8 x float> zeroinitializer)
  %v64 = select <8 x i1> %v60, <8 x float> %v62, <8 x float> zeroinitializer
  %v67 = getelementptr float, ptr %v46, i32 0
  %v68 = ptrtoint ptr %v67 to i64
  %v69 = fpext <8 x float> %v64 to <8 x double>
  %v71 = fadd <8 x double> %slot65.2, %v69
  %v72 = insertelement <8 x i32> poison, i32 %v57, i32 0
  %v73 = shufflevector <8 x i32> %v72, <8 x i32> poison, <8 x i32> zeroinitializer
  %v74 = icmp ule <8 x i32> %v73, %v55
  %v75 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v74)
  br i1 %v75, label %then76, label %end78

then76:                                           ; preds = %loop32
  %v79 = getelementptr i32, ptr %v40, i32 %v37
  %v80 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v79, <8 x i1> %v74, <8 x i32> zeroinitializer)
  %v81 = icmp slt <8 x i32> %v80, zeroinitializer
  %v82 = getelementptr i8, ptr %block, i64 64
  %v83 = load i32, ptr %v82, align 4, !invariant.load !0
  %v84 = insertelement <8 x i32> poison, i32 %v83, i32 0
  %v85 = shufflevector <8 x i32> %v84, <8 x i32> poison, <8 x i32> zeroinitializer
  %v86 = add <8 x i32> %v80, %v85
  %v87 = select <8 x i1> %v81, <8 x i32> %v86, <8 x i32> %v80
  %v88 = insertelement <8 x i32> poison, i32 %v57, i32 0
  %v89 = shufflevector <8 x i32> %v88, <8 x i32> poison, <8 x i32> zeroinitializer
  %v90 = icmp ule <8 x i32> %v89, %v87
  %v91 = and <8 x i1> %v74, %v90
  %v92 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v91)
  br i1 %v92, label %then93, label %end78, !prof !1

then93:                                           ; preds = %then76
  %v96 = bitcast <8 x i1> %v91 to i8
  %v97 = zext i8 %v96 to i32
  %v98 = call i32 @llvm.cttz.i32(i32 %v97, i1 true)
  %v99 = extractelement <8 x i32> %v80, i32 %v98
  %v100 = zext i32 %v99 to i64
  %v101 = getelementptr i8, ptr %block, i64 64
  %v102 = load i32, ptr %v101, align 4, !invariant.load !0
  %v106 = zext i32 %v102 to i64
  %v107 = getelementptr i8, ptr %block, i64 0
  %v108 = load i64, ptr %v107, align 8, !invariant.load !0
  %v109 = getelementptr i8, ptr %block, i64 48
  %v110 = load i32, ptr %v109, align 4, !invariant.load !0
  %v111 = inttoptr i64 %v108 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v111, i32 %v110, i32 1, i64 %v100, i64 %v106)
  br label %end78

end78:                                            ; preds = %loop32, %then93, %then76
  %v114 = add nuw i32 %v34, 8
  %v115 = icmp ult i32 %v114, %v27
  br i1 %v115, label %loop32, label %end31

end31:                                            ; preds = %loop16, %end78
  %slot65.3 = phi <8 x double> [ %v71, %end78 ], [ %slot65.0, %loop16 ]
  %slot66.2 = phi i64 [ %v68, %end78 ], [ %slot66.0, %loop16 ]
  %v116 = icmp ne i32 %v27, %v25
  br i1 %v116, label %then117, label %end119

then117:                                          ; preds = %end31
  %v120 = sub i32 %v25, %v27
  %v121 = insertelement <8 x i32> poison, i32 %v120, i32 0
  %v122 = shufflevector <8 x i32> %v121, <8 x i32> poison, <8 x i32> zeroinitializer
  %v123 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v122
  %v124 = getelementptr i8, ptr %block, i64 52
  %v125 = load i32, ptr %v124, align 4, !invariant.load !0
  %v126 = add i32 %v125, %v27
  %v127 = getelementptr i8, ptr %block, i64 8
  %v128 = load i64, ptr %v127, align 8, !invariant.load !0
  %v129 = inttoptr i64 %v128 to ptr
  %v130 = getelementptr i8, ptr %block, i64 24
  %v131 = load i64, ptr %v130, align 8, !invariant.load !0
  %v132 = inttoptr i64 %v131 to ptr
  %v133 = getelementptr i8, ptr %block, i64 40
  %v134 = load i64, ptr %v133, align 8, !invariant.load !0
  %v135 = inttoptr i64 %v134 to ptr
  %v136 = getelementptr i32, ptr %v129, i32 %v126
  %v137 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v136, <8 x i1> %v123, <8 x i32> zeroinitializer)
  %v138 = icmp slt <8 x i32> %v137, zeroinitializer
  %v139 = getelementptr i8, ptr %block, i64 64
  %v140 = load i32, ptr %v139, align 4, !invariant.load !0
  %v141 = insertelement <8 x i32> poison, i32 %v140, i32 0
  %v142 = shufflevector <8 x i32> %v141, <8 x i32> poison, <8 x i32> zeroinitializer
  %v143 = add <8 x i32> %v137, %v142
  %v144 = select <8 x i1> %v138, <8 x i32> %v143, <8 x i32> %v137
  %v145 = getelementptr i8, ptr %block, i64 64
  %v146 = load i32, ptr %v145, align 4, !invariant.load !0
  %v147 = insertelement <8 x i32> poison, i32 %v146, i32 0
  %v148 = shufflevector <8 x i32> %v147, <8 x i32> poison, <8 x i32> zeroinitializer
  %v149 = icmp ult <8 x i32> %v144, %v148
  %v150 = and <8 x i1> %v123, %v149
  %v151 = getelementptr float, ptr %v132, <8 x i32> %v144
  %v152 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v151, <8 x i1> %v150, <8 x float> zeroinitializer)
  %v154 = select <8 x i1> %v149, <8 x float> %v152, <8 x float> zeroinitializer
  %v155 = getelementptr float, ptr %v135, i32 0
  %v156 = ptrtoint ptr %v155 to i64
  %v157 = select <8 x i1> %v123, <8 x float> %v154, <8 x float> splat (float -0.000000e+00)
  %v158 = fpext <8 x float> %v157 to <8 x double>
  %v160 = fadd <8 x double> %slot65.3, %v158
  %v161 = insertelement <8 x i32> poison, i32 %v146, i32 0
  %v162 = shufflevector <8 x i32> %v161, <8 x i32> poison, <8 x i32> zeroinitializer
  %v163 = icmp ule <8 x i32> %v162, %v144
  %v164 = and <8 x i1> %v123, %v163
  %v165 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v164)
  br i1 %v165, label %then166, label %end119

then166:                                          ; preds = %then117
  %v169 = getelementptr i32, ptr %v129, i32 %v126
  %v170 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v169, <8 x i1> %v164, <8 x i32> zeroinitializer)
  %v171 = icmp slt <8 x i32> %v170, zeroinitializer
  %v172 = getelementptr i8, ptr %block, i64 64
  %v173 = load i32, ptr %v172, align 4, !invariant.load !0
  %v174 = insertelement <8 x i32> poison, i32 %v173, i32 0
  %v175 = shufflevector <8 x i32> %v174, <8 x i32> poison, <8 x i32> zeroinitializer
  %v176 = add <8 x i32> %v170, %v175
  %v177 = select <8 x i1> %v171, <8 x i32> %v176, <8 x i32> %v170
  %v178 = insertelement <8 x i32> poison, i32 %v146, i32 0
  %v179 = shufflevector <8 x i32> %v178, <8 x i32> poison, <8 x i32> zeroinitializer
  %v180 = icmp ule <8 x i32> %v179, %v177
  %v181 = and <8 x i1> %v164, %v180
  %v182 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v181)
  br i1 %v182, label %then183, label %end119, !prof !1

then183:                                          ; preds = %then166
  %v186 = bitcast <8 x i1> %v181 to i8
  %v187 = zext i8 %v186 to i32
  %v188 = call i32 @llvm.cttz.i32(i32 %v187, i1 true)
  %v189 = extractelement <8 x i32> %v170, i32 %v188
  %v190 = zext i32 %v189 to i64
  %v191 = getelementptr i8, ptr %block, i64 64
  %v192 = load i32, ptr %v191, align 4, !invariant.load !0
  %v196 = zext i32 %v192 to i64
  %v197 = getelementptr i8, ptr %block, i64 0
  %v198 = load i64, ptr %v197, align 8, !invariant.load !0
  %v199 = getelementptr i8, ptr %block, i64 48
  %v200 = load i32, ptr %v199, align 4, !invariant.load !0
  %v201 = inttoptr i64 %v198 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v201, i32 %v200, i32 1, i64 %v190, i64 %v196)
  br label %end119

end119:                                           ; preds = %end31, %then166, %then183, %then117
  %slot65.1 = phi <8 x double> [ %v160, %then166 ], [ %v160, %then117 ], [ %v160, %then183 ], [ %slot65.3, %end31 ]
  %slot66.1 = phi i64 [ %v156, %then166 ], [ %v156, %then117 ], [ %v156, %then183 ], [ %slot66.2, %end31 ]
  %v204 = sub i32 %v20, %v24
  %v205 = icmp ne i32 %v204, 0
  %v206 = add i32 %v18, 1
  br i1 %v205, label %loop16, label %end12

end12:                                            ; preds = %entry, %end119
  %slot65.4 = phi <8 x double> [ %slot65.1, %end119 ], [ splat (double -0.000000e+00), %entry ]
  %slot66.3 = phi i64 [ %slot66.1, %end119 ], [ 0, %entry ]
  %v208 = shufflevector <8 x double> %slot65.4, <8 x double> %slot65.4, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v209 = shufflevector <8 x double> %slot65.4, <8 x double> %slot65.4, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v210 = fadd <4 x double> %v208, %v209
  %v211 = shufflevector <4 x double> %v210, <4 x double> %v210, <2 x i32> <i32 0, i32 1>
  %v212 = shufflevector <4 x double> %v210, <4 x double> %v210, <2 x i32> <i32 2, i32 3>
  %v213 = fadd <2 x double> %v211, %v212
  %v214 = shufflevector <2 x double> %v213, <2 x double> %v213, <1 x i32> zeroinitializer
  %v215 = shufflevector <2 x double> %v213, <2 x double> %v213, <1 x i32> <i32 1>
  %v216 = fadd <1 x double> %v214, %v215
  %v217 = extractelement <1 x double> %v216, i32 0
  %v218 = fcmp une double %v217, 0.000000e+00
  br i1 %v218, label %then219, label %end221

then219:                                          ; preds = %end12
  %v223 = fptrunc double %v217 to float
  %v224 = inttoptr i64 %slot66.3 to ptr
  %v225 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v224, i1 %alone, float %v223)
  br label %end221

end221:                                           ; preds = %end12, %then219
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_lookup.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr>, <8 x i1>, <8 x float>) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <8 x i32> @llvm.masked.load.v8i32.p0(ptr captures(none), <8 x i1>, <8 x i32>) #5

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #6

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #7

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #8

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #6 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #7 = { nounwind }
attributes #8 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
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
define internal void @k0_lookup.strided.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = sub i32 1, 1
  %v4 = add i32 %first, %v3
  %v5 = udiv i32 %v4, 1
  %v6 = sub i32 1, 1
  %v7 = add i32 %last, %v6
  %v8 = udiv i32 %v7, 1
  %v9 = icmp ult i32 %v5, %v8
  br i1 %v9, label %then10, label %end12

then10:                                           ; preds = %entry
  %v15 = sub i32 %v8, %v5
  br label %loop16

loop16:                                           ; preds = %end29, %then10
  %slot122.0 = phi <8 x double> [ splat (double -0.000000e+00), %then10 ], [ %slot122.1, %end29 ]
  %slot123.0 = phi i64 [ 0, %then10 ], [ %slot123.1, %end29 ]
  %v18 = phi i32 [ 0, %then10 ], [ %v134, %end29 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end29 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v132, %end29 ]
  %v21 = getelementptr i8, ptr %block, i64 56
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = icmp ult i32 %v19, %v25
  br i1 %v26, label %loop30, label %end29

loop30:                                           ; preds = %loop16, %end93
  %slot122.2 = phi <8 x double> [ %v129, %end93 ], [ %slot122.0, %loop16 ]
  %v32 = phi i32 [ %v130, %end93 ], [ %v19, %loop16 ]
  %v33 = sub i32 %v25, %v32
  %v34 = insertelement <8 x i32> poison, i32 %v33, i32 0
  %v35 = shufflevector <8 x i32> %v34, <8 x i32> poison, <8 x i32> zeroinitializer
  %v36 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v35
  %v37 = getelementptr i8, ptr %block, i64 52
  %v38 = load i32, ptr %v37, align 4, !invariant.load !0
  %v39 = add i32 %v38, %v32
  %v40 = getelementptr i8, ptr %block, i64 8
  %v41 = load i64, ptr %v40, align 8, !invariant.load !0
  %v42 = inttoptr i64 %v41 to ptr
  %v43 = getelementptr i8, ptr %block, i64 24
  %v44 = load i64, ptr %v43, align 8, !invariant.load !0
  %v45 = inttoptr i64 %v44 to ptr
  %v46 = getelementptr i8, ptr %block, i64 40
  %v47 = load i64, ptr %v46, align 8, !invariant.load !0
  %v48 = inttoptr i64 %v47 to ptr
  %v49 = sext i32 %v39 to i64
  %v50 = insertelement <8 x i64> poison, i64 %v49, i32 0
  %v51 = shufflevector <8 x i64> %v50, <8 x i64> poison, <8 x i32> zeroinitializer
  %v52 = add <8 x i64> %v51, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v53 = getelementptr i8, ptr %block, i64 16
  %v54 = load i64, ptr %v53, align 8, !invariant.load !0
  %v55 = insertelement <8 x i64> poison, i64 %v54, i32 0
  %v56 = shufflevector <8 x i64> %v55, <8 x i64> poison, <8 x i32> zeroinitializer
  %v57 = mul <8 x i64> %v52, %v56
  %v58 = extractelement <8 x i64> %v57, i32 0
  %v59 = insertelement <8 x i64> poison, i64 %v58, i32 0
  %v60 = shufflevector <8 x i64> %v59, <8 x i64> poison, <8 x i32> zeroinitializer
  %v61 = add <8 x i64> %v60, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v62 = icmp eq <8 x i64> %v57, %v61
  %v63 = and <8 x i1> %v36, %v62
  %v64 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v63)
  br i1 %v64, label %then65, label %else66, !prof !1

then65:                                           ; preds = %loop30
  %v68 = extractelement <8 x i64> %v57, i32 0
  %v69 = getelementptr i32, ptr %v42, i64 %v68
  %v70 = load <8 x i32>, ptr %v69, align 4, !invariant.load !0
  br label %end67

else66:                                           ; preds = %loop30
  %v71 = getelementptr i32, ptr %v42, <8 x i64> %v57
  %v72 = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> align 4 %v71, <8 x i1> %v36, <8 x i32> zeroinitializer)
  br label %end67

end67:                                            ; preds = %else66, %then65
  %v73 = phi <8 x i32> [ %v70, %then65 ], [ %v72, %else66 ]
  %v74 = icmp slt <8 x i32> %v73, zeroinitializer
  %v75 = getelementptr i8, ptr %block, i64 64
  %v76 = load i32, ptr %v75, align 4, !invariant.load !0
  %v77 = insertelement <8 x i32> poison, i32 %v76, i32 0
  %v78 = shufflevector <8 x i32> %v77, <8 x i32> poison, <8 x i32> zeroinitializer
  %v79 = add <8 x i32> %v73, %v78
  %v80 = select <8 x i1> %v74, <8 x i32> %v79, <8 x i32> %v73
  %v81 = getelementptr i8, ptr %block, i64 64
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = insertelement <8 x i32> poison, i32 %v82, i32 0
  %v84 = shufflevector <8 x i32> %v83, <8 x i32> poison, <8 x i32> zeroinitializer
  %v85 = icmp ult <8 x i32> %v80, %v84
  %v86 = insertelement <8 x i32> poison, i32 %v82, i32 0
  %v87 = shufflevector <8 x i32> %v86, <8 x i32> poison, <8 x i32> zeroinitializer
  %v88 = icmp ule <8 x i32> %v87, %v80
  %v89 = and <8 x i1> %v36, %v88
  %v90 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v89)
  br i1 %v90, label %then91, label %end93, !prof !2

then91:                                           ; preds = %end67
  %v94 = bitcast <8 x i1> %v89 to i8
  %v95 = zext i8 %v94 to i32
  %v96 = call i32 @llvm.cttz.i32(i32 %v95, i1 true)
  %v97 = extractelement <8 x i32> %v73, i32 %v96
  %v98 = zext i32 %v97 to i64
  %v99 = getelementptr i8, ptr %block, i64 64
  %v100 = load i32, ptr %v99, align 4, !invariant.load !0
  %v104 = zext i32 %v100 to i64
  %v105 = getelementptr i8, ptr %block, i64 0
  %v106 = load i64, ptr %v105, align 8, !invariant.load !0
  %v107 = getelementptr i8, ptr %block, i64 48
  %v108 = load i32, ptr %v107, align 4, !invariant.load !0
  %v109 = inttoptr i64 %v106 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v109, i32 %v108, i32 1, i64 %v98, i64 %v104)
  br label %end93

end93:                                            ; preds = %end67, %then91
  %v111 = and <8 x i1> %v36, %v85
  %v112 = sext <8 x i32> %v80 to <8 x i64>
  %v113 = getelementptr i8, ptr %block, i64 32
  %v114 = load i64, ptr %v113, align 8, !invariant.load !0
  %v115 = insertelement <8 x i64> poison, i64 %v114, i32 0
  %v116 = shufflevector <8 x i64> %v115, <8 x i64> poison, <8 x i32> zeroinitializer
  %v117 = mul <8 x i64> %v112, %v116
  %v118 = getelementptr float, ptr %v45, <8 x i64> %v117
  %v119 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v118, <8 x i1> %v111, <8 x float> zeroinitializer)
  %v121 = select <8 x i1> %v85, <8 x float> %v119, <8 x float> zeroinitializer
  %v124 = getelementptr float, ptr %v48, i64 0
  %v125 = ptrtoint ptr %v124 to i64
  %v126 = select <8 x i1> %v36, <8 x float> %v121, <8 x float> splat (float -0.000000e+00)
  %v127 = fpext <8 x float> %v126 to <8 x double>
  %v129 = fadd <8 x double> %slot122.2, %v127
  %v130 = add nuw i32 %v32, 8
  %v131 = icmp ult i32 %v130, %v25
  br i1 %v131, label %loop30, label %end29

end29:                                            ; preds = %loop16, %end93
  %slot122.1 = phi <8 x double> [ %v129, %end93 ], [ %slot122.0, %loop16 ]
  %slot123.1 = phi i64 [ %v125, %end93 ], [ %slot123.0, %loop16 ]
  %v132 = sub i32 %v20, %v24
  %v133 = icmp ne i32 %v132, 0
  %v134 = add i32 %v18, 1
  br i1 %v133, label %loop16, label %end12

end12:                                            ; preds = %entry, %end29
  %slot122.3 = phi <8 x double> [ %slot122.1, %end29 ], [ splat (double -0.000000e+00), %entry ]
  %slot123.2 = phi i64 [ %slot123.1, %end29 ], [ 0, %entry ]
  %v136 = shufflevector <8 x double> %slot122.3, <8 x double> %slot122.3, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v137 = shufflevector <8 x double> %slot122.3, <8 x double> %slot122.3, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v138 = fadd <4 x double> %v136, %v137
  %v139 = shufflevector <4 x double> %v138, <4 x double> %v138, <2 x i32> <i32 0, i32 1>
  %v140 = shufflevector <4 x double> %v138, <4 x double> %v138, <2 x i32> <i32 2, i32 3>
  %v141 = fadd <2 x double> %v139, %v140
  %v142 = shufflevector <2 x double> %v141, <2 x double> %v141, <1 x i32> zeroinitializer
  %v143 = shufflevector <2 x double> %v141, <2 x double> %v141, <1 x i32> <i32 1>
  %v144 = fadd <1 x double> %v142, %v143
  %v145 = extractelement <1 x double> %v144, i32 0
  %v146 = fcmp une double %v145, 0.000000e+00
  br i1 %v146, label %then147, label %end149

then147:                                          ; preds = %end12
  %v151 = fptrunc double %v145 to float
  %v152 = inttoptr i64 %slot123.2 to ptr
  %v153 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v152, i1 %alone, float %v151)
  br label %end149

end149:                                           ; preds = %end12, %then147
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  br i1 %v17, label %then18, label %end20, !prof !1

then18:                                           ; preds = %loop9
  call void @k0_lookup.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr>, <8 x i1>, <8 x float>) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr>, <8 x i1>, <8 x i32>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #5

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.and.v8i1(<8 x i1>) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #6

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #7

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { nounwind }
attributes #7 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1000, i32 1}
!2 = !{!"branch_weights", i32 1, i32 1000}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %p0, ptr %p1, i32 %p2) #0 {
entry:
  %v1 = icmp ult i32 0, %p2
  br i1 %v1, label %loop5, label %end4

loop5:                                            ; preds = %entry, %end18
  %v7 = phi i32 [ %v102, %end18 ], [ 0, %entry ]
  %v8 = getelementptr i8, ptr %p1, i32 %v7
  %v9 = getelementptr i8, ptr %v8, i64 0
  %v10 = getelementptr i8, ptr %p1, i32 %v7
  %v11 = getelementptr i8, ptr %v10, i64 32
  %v12 = getelementptr i8, ptr %p1, i32 %v7
  %v13 = getelementptr i8, ptr %v12, i64 96
  %v14 = load i32, ptr %v13, align 4
  switch i32 %v14, label %loop87 [
    i32 255, label %then16
    i32 0, label %end18
  ]

then16:                                           ; preds = %loop5
  %v19 = getelementptr i32, ptr %v9, i32 0
  %v20 = load i32, ptr %v19, align 1
  %v21 = getelementptr i32, ptr %v9, i32 1
  %v22 = load i32, ptr %v21, align 1
  %v23 = getelementptr i32, ptr %v9, i32 2
  %v24 = load i32, ptr %v23, align 1
  %v25 = getelementptr i32, ptr %v9, i32 3
  %v26 = load i32, ptr %v25, align 1
  %v27 = getelementptr i32, ptr %v9, i32 4
  %v28 = load i32, ptr %v27, align 1
  %v29 = getelementptr i32, ptr %v9, i32 5
  %v30 = load i32, ptr %v29, align 1
  %v31 = getelementptr i32, ptr %v9, i32 6
  %v32 = load i32, ptr %v31, align 1
  %v33 = getelementptr i32, ptr %v9, i32 7
  %v34 = load i32, ptr %v33, align 1
  %v35 = getelementptr double, ptr %p0, i64 0
  %v36 = getelementptr double, ptr %v11, i32 0
  %v37 = load double, ptr %v36, align 1
  %v38 = getelementptr double, ptr %v35, i32 %v20
  %v39 = load double, ptr %v38, align 1
  %v40 = fadd double %v39, %v37
  store double %v40, ptr %v38, align 1
  %v41 = getelementptr double, ptr %p0, i64 0
  %v42 = getelementptr double, ptr %v11, i32 1
  %v43 = load double, ptr %v42, align 1
  %v44 = getelementptr double, ptr %v41, i32 %v22
  %v45 = load double, ptr %v44, align 1
  %v46 = fadd double %v45, %v43
  store double %v46, ptr %v44, align 1
  %v47 = getelementptr double, ptr %p0, i64 0
  %v48 = getelementptr double, ptr %v11, i32 2
  %v49 = load double, ptr %v48, align 1
  %v50 = getelementptr double, ptr %v47, i32 %v24
  %v51 = load double, ptr %v50, align 1
  %v52 = fadd double %v51, %v49
  store double %v52, ptr %v50, align 1
  %v53 = getelementptr double, ptr %p0, i64 0
  %v54 = getelementptr double, ptr %v11, i32 3
  %v55 = load double, ptr %v54, align 1
  %v56 = getelementptr double, ptr %v53, i32 %v26
  %v57 = load double, ptr %v56, align 1
  %v58 = fadd double %v57, %v55
  store double %v58, ptr %v56, align 1
  %v59 = getelementptr double, ptr %p0, i64 0
  %v60 = getelementptr double, ptr %v11, i32 4
  %v61 = load double, ptr %v60, align 1
  %v62 = getelementptr double, ptr %v59, i32 %v28
  %v63 = load double, ptr %v62, align 1
  %v64 = fadd double %v63, %v61
  store double %v64, ptr %v62, align 1
  %v65 = getelementptr double, ptr %p0, i64 0
  %v66 = getelementptr double, ptr %v11, i32 5
  %v67 = load double, ptr %v66, align 1
  %v68 = getelementptr double, ptr %v65, i32 %v30
  %v69 = load double, ptr %v68, align 1
  %v70 = fadd double %v69, %v67
  store double %v70, ptr %v68, align 1
  %v71 = getelementptr double, ptr %p0, i64 0
  %v72 = getelementptr double, ptr %v11, i32 6
  %v73 = load double, ptr %v72, align 1
  %v74 = getelementptr double, ptr %v71, i32 %v32
  %v75 = load double, ptr %v74, align 1
  %v76 = fadd double %v75, %v73
  store double %v76, ptr %v74, align 1
  %v77 = getelementptr double, ptr %p0, i64 0
  %v78 = getelementptr double, ptr %v11, i32 7
  %v79 = load double, ptr %v78, align 1
  %v80 = getelementptr double, ptr %v77, i32 %v34
  %v81 = load double, ptr %v80, align 1
  %v82 = fadd double %v81, %v79
  store double %v82, ptr %v80, align 1
  br label %end18

loop87:                                           ; preds = %loop5, %loop87
  %v89 = phi i32 [ %v100, %loop87 ], [ %v14, %loop5 ]
  %v90 = call i32 @llvm.cttz.i32(i32 %v89, i1 true)
  %v91 = getelementptr i32, ptr %v9, i32 %v90
  %v92 = load i32, ptr %v91, align 1
  %v93 = getelementptr double, ptr %p0, i64 0
  %v94 = getelementptr double, ptr %v11, i32 %v90
  %v95 = load double, ptr %v94, align 1
  %v96 = getelementptr double, ptr %v93, i32 %v92
  %v97 = load double, ptr %v96, align 1
  %v98 = fadd double %v97, %v95
  store double %v98, ptr %v96, align 1
  %v99 = sub i32 %v89, 1
  %v100 = and i32 %v89, %v99
  %v101 = icmp ne i32 %v100, 0
  br i1 %v101, label %loop87, label %end18

end18:                                            ; preds = %loop87, %loop5, %then16
  %v102 = add nuw i32 %v7, 128
  %v103 = icmp ult i32 %v102, %p2
  br i1 %v103, label %loop5, label %end4

end4:                                             ; preds = %entry, %end18
  ret void
}

; Function Attrs: noinline nounwind
define internal void @atomic_add.f32.0ptr.0i32.0i1.4i32.4float(ptr %p0, i32 %p1, i1 %p2, <4 x i32> %p3, <4 x float> %p4) #0 {
entry:
  %slot4 = alloca <4 x i32>, align 16
  %slot5 = alloca <4 x float>, align 16
  %slot24 = alloca <4 x i32>, align 16
  %slot25 = alloca <4 x float>, align 16
  br i1 %p2, label %then1, label %else2

then1:                                            ; preds = %entry
  store volatile <4 x i32> %p3, ptr %slot4, align 1
  store volatile <4 x float> %p4, ptr %slot5, align 1
  %v6 = icmp ne i32 %p1, 0
  br i1 %v6, label %loop10, label %end3

loop10:                                           ; preds = %then1, %loop10
  %v12 = phi i32 [ %v22, %loop10 ], [ %p1, %then1 ]
  %v13 = call i32 @llvm.cttz.i32(i32 %v12, i1 true)
  %v14 = getelementptr i32, ptr %slot4, i32 %v13
  %v15 = load i32, ptr %v14, align 1
  %v16 = getelementptr float, ptr %slot5, i32 %v13
  %v17 = load float, ptr %v16, align 1
  %v18 = getelementptr float, ptr %p0, i32 %v15
  %v19 = load float, ptr %v18, align 4
  %v20 = fadd float %v19, %v17
  store float %v20, ptr %v18, align 4
  %v21 = sub i32 %v12, 1
  %v22 = and i32 %v12, %v21
  %v23 = icmp ne i32 %v22, 0
  br i1 %v23, label %loop10, label %end3

else2:                                            ; preds = %entry
  store volatile <4 x i32> %p3, ptr %slot24, align 1
  store volatile <4 x float> %p4, ptr %slot25, align 1
  %v26 = icmp ne i32 %p1, 0
  br i1 %v26, label %loop30, label %end3

loop30:                                           ; preds = %else2, %loop30
  %v32 = phi i32 [ %v41, %loop30 ], [ %p1, %else2 ]
  %v33 = call i32 @llvm.cttz.i32(i32 %v32, i1 true)
  %v34 = getelementptr i32, ptr %slot24, i32 %v33
  %v35 = load i32, ptr %v34, align 1
  %v36 = getelementptr float, ptr %slot25, i32 %v33
  %v37 = load float, ptr %v36, align 1
  %v38 = getelementptr float, ptr %p0, i32 %v35
  %v39 = atomicrmw fadd ptr %v38, float %v37 monotonic, align 4
  %v40 = sub i32 %v32, 1
  %v41 = and i32 %v32, %v40
  %v42 = icmp ne i32 %v41, 0
  br i1 %v42, label %loop30, label %end3

end3:                                             ; preds = %loop30, %else2, %loop10, %then1
  ret void
}

; Function Attrs: noinline nounwind
define internal void @window.flush.f32.0ptr(ptr %p0) #0 {
entry:
  %v1 = getelementptr i64, ptr %p0, i64 0
  %v2 = load i64, ptr %v1, align 8
  %v3 = getelementptr i64, ptr %p0, i64 2
  %v4 = load ptr, ptr %v3, align 8
  %v5 = getelementptr i64, ptr %p0, i64 3
  %v6 = load ptr, ptr %v5, align 8
  %v7 = ptrtoint ptr %v6 to i64
  %v8 = and i64 %v7, 15
  %v9 = icmp eq i64 %v8, 0
  %v10 = getelementptr i64, ptr %p0, i64 1
  %v11 = load i64, ptr %v10, align 8
  %v12 = icmp ult i64 0, %v11
  br i1 %v12, label %loop16, label %end15

loop16:                                           ; preds = %entry, %end27
  %v18 = phi i64 [ %v45, %end27 ], [ 0, %entry ]
  %v19 = add i64 %v2, %v18
  %v20 = getelementptr float, ptr %v4, i64 %v19
  %v21 = load <4 x float>, ptr %v20, align 1
  %v22 = fcmp une <4 x float> %v21, zeroinitializer
  %v23 = getelementptr float, ptr %v6, i64 %v19
  %v24 = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %v22)
  br i1 %v24, label %then25, label %end27

then25:                                           ; preds = %loop16
  br i1 %v9, label %then28, label %else29

then28:                                           ; preds = %then25
  %v31 = load i128, ptr %v23, align 16
  br label %loop32

loop32:                                           ; preds = %loop32, %then28
  %v34 = phi i128 [ %v31, %then28 ], [ %v42, %loop32 ]
  %v35 = bitcast i128 %v34 to <4 x float>
  %v36 = fadd <4 x float> %v35, %v21
  %v37 = select <4 x i1> %v22, <4 x float> %v36, <4 x float> %v35
  %v38 = bitcast <4 x float> %v37 to i128
  %v39 = cmpxchg ptr %v23, i128 %v34, i128 %v38 monotonic monotonic, align 16
  %v40 = extractvalue { i128, i1 } %v39, 1
  %v41 = xor i1 %v40, true
  %v42 = extractvalue { i128, i1 } %v39, 0
  br i1 %v41, label %loop32, label %end27

else29:                                           ; preds = %then25
  %v43 = bitcast <4 x i1> %v22 to i4
  %v44 = zext i4 %v43 to i32
  call void @atomic_add.f32.0ptr.0i32.0i1.4i32.4float(ptr %v23, i32 %v44, i1 false, <4 x i32> <i32 0, i32 1, i32 2, i32 3>, <4 x float> %v21)
  br label %end27

end27:                                            ; preds = %loop16, %else29, %loop32
  %v45 = add nuw i64 %v18, 4
  %v46 = icmp ult i64 %v45, %v11
  br i1 %v46, label %loop16, label %end15

end15:                                            ; preds = %entry, %end27
  ret void
}

; Function Attrs: noinline nounwind
define internal i1 @window.reach.f32.4194368.8.0ptr.0ptr.0i64.0i64.0i64.0i1(ptr %p0, ptr %p1, i64 %p2, i64 %p3, i64 %p4, i1 %p5) #0 {
entry:
  %v1 = sub i64 %p2, 256
  %v2 = and i64 %v1, -256
  %v3 = add i64 %p3, 512
  %v4 = and i64 %v3, -256
  br i1 %p5, label %then5, label %else6

then5:                                            ; preds = %entry
  %v8 = getelementptr i64, ptr %p0, i64 6
  %v9 = load i64, ptr %v8, align 8
  %v10 = getelementptr i64, ptr %p0, i64 7
  %v11 = load i64, ptr %v10, align 8
  %v12 = getelementptr i64, ptr %p0, i64 0
  store i64 %v9, ptr %v12, align 8
  %v13 = getelementptr i64, ptr %p0, i64 1
  store i64 %v11, ptr %v13, align 8
  %v14 = getelementptr i64, ptr %p0, i64 2
  store ptr %p1, ptr %v14, align 8
  br label %end7

else6:                                            ; preds = %entry
  %v15 = getelementptr i64, ptr %p0, i64 0
  %v16 = load i64, ptr %v15, align 8
  %v17 = getelementptr i64, ptr %p0, i64 1
  %v18 = load i64, ptr %v17, align 8
  %v19 = getelementptr i64, ptr %p0, i64 4
  %v20 = load i64, ptr %v19, align 8
  %v21 = add i64 %v16, %v18
  %v22 = icmp sge i64 %v2, %v20
  %v23 = sub i64 %v4, %v20
  %v24 = icmp sle i64 %v23, 1048576
  %v25 = and i1 %v22, %v24
  %v26 = icmp ne i64 %v18, 0
  %v27 = select i1 %v26, i1 %v25, i1 false
  %v28 = select i1 %v27, i64 %v16, i64 %v2
  %v29 = select i1 %v27, i64 %v21, i64 %v2
  %v30 = call i64 @llvm.smin.i64(i64 %v2, i64 %v28)
  %v31 = call i64 @llvm.smax.i64(i64 %v4, i64 %v29)
  %v32 = sub i64 %v31, %v30
  %v33 = getelementptr i64, ptr %p0, i64 5
  %v34 = load i64, ptr %v33, align 8
  %v35 = mul i64 %p4, 32
  %v36 = add i64 %v34, %v35
  %v37 = sub i64 %v29, %v28
  %v38 = sub i64 %v32, %v37
  %v39 = sub i64 %v36, %v38
  %v40 = icmp sge i64 %v39, 0
  %v41 = icmp sle i64 %v32, 1048576
  %v42 = and i1 %v40, %v41
  br i1 %v42, label %then43, label %else44

then43:                                           ; preds = %else6
  br i1 %v27, label %end48, label %else47

else47:                                           ; preds = %then43
  call void @window.flush.f32.0ptr(ptr %p0)
  %v49 = sub i64 1048576, %v32
  %v50 = lshr i64 %v49, 1
  %v51 = sub i64 %v30, %v50
  %v52 = getelementptr i8, ptr %p0, i64 64
  %v53 = sub i64 0, %v51
  %v54 = getelementptr float, ptr %v52, i64 %v53
  %v55 = getelementptr i64, ptr %p0, i64 4
  store i64 %v51, ptr %v55, align 8
  %v56 = getelementptr i64, ptr %p0, i64 2
  store ptr %v54, ptr %v56, align 8
  %v57 = getelementptr i64, ptr %p0, i64 3
  store ptr %p1, ptr %v57, align 8
  br label %end48

end48:                                            ; preds = %then43, %else47
  %v58 = sub i64 %v28, %v30
  %v59 = getelementptr i64, ptr %p0, i64 2
  %v60 = load ptr, ptr %v59, align 8
  %v61 = getelementptr float, ptr %v60, i64 %v30
  %v62 = icmp ult i64 0, %v58
  br i1 %v62, label %loop66, label %end65

loop66:                                           ; preds = %end48, %loop66
  %v68 = phi i64 [ %v70, %loop66 ], [ 0, %end48 ]
  %v69 = getelementptr float, ptr %v61, i64 %v68
  store <8 x float> zeroinitializer, ptr %v69, align 1
  %v70 = add nuw i64 %v68, 8
  %v71 = icmp ult i64 %v70, %v58
  br i1 %v71, label %loop66, label %end65

end65:                                            ; preds = %end48, %loop66
  %v72 = sub i64 %v31, %v29
  %v73 = getelementptr i64, ptr %p0, i64 2
  %v74 = load ptr, ptr %v73, align 8
  %v75 = getelementptr float, ptr %v74, i64 %v29
  %v76 = icmp ult i64 0, %v72
  br i1 %v76, label %loop80, label %end79

loop80:                                           ; preds = %end65, %loop80
  %v82 = phi i64 [ %v84, %loop80 ], [ 0, %end65 ]
  %v83 = getelementptr float, ptr %v75, i64 %v82
  store <8 x float> zeroinitializer, ptr %v83, align 1
  %v84 = add nuw i64 %v82, 8
  %v85 = icmp ult i64 %v84, %v72
  br i1 %v85, label %loop80, label %end79

end79:                                            ; preds = %end65, %loop80
  %v86 = getelementptr i64, ptr %p0, i64 0
  store i64 %v30, ptr %v86, align 8
  %v87 = getelementptr i64, ptr %p0, i64 1
  store i64 %v32, ptr %v87, align 8
  %v88 = getelementptr i64, ptr %p0, i64 5
  store i64 %v39, ptr %v88, align 8
  br label %end7

else44:                                           ; preds = %else6
  %v89 = getelementptr i64, ptr %p0, i64 5
  store i64 %v36, ptr %v89, align 8
  br label %end7

end7:                                             ; preds = %end79, %else44, %then5
  %v90 = phi i1 [ true, %then5 ], [ %v42, %else44 ], [ %v42, %end79 ]
  ret i1 %v90
}

; Function Attrs: noinline nounwind
define internal void @atomic_add.f32.0ptr.0i32.0i1.8i32.8float(ptr %p0, i32 %p1, i1 %p2, <8 x i32> %p3, <8 x float> %p4) #0 {
entry:
  %slot4 = alloca <8 x i32>, align 32
  %slot5 = alloca <8 x float>, align 32
  %slot24 = alloca <8 x i32>, align 32
  %slot25 = alloca <8 x float>, align 32
  br i1 %p2, label %then1, label %else2

then1:                                            ; preds = %entry
  store volatile <8 x i32> %p3, ptr %slot4, align 1
  store volatile <8 x float> %p4, ptr %slot5, align 1
  %v6 = icmp ne i32 %p1, 0
  br i1 %v6, label %loop10, label %end3

loop10:                                           ; preds = %then1, %loop10
  %v12 = phi i32 [ %v22, %loop10 ], [ %p1, %then1 ]
  %v13 = call i32 @llvm.cttz.i32(i32 %v12, i1 true)
  %v14 = getelementptr i32, ptr %slot4, i32 %v13
  %v15 = load i32, ptr %v14, align 1
  %v16 = getelementptr float, ptr %slot5, i32 %v13
  %v17 = load float, ptr %v16, align 1
  %v18 = getelementptr float, ptr %p0, i32 %v15
  %v19 = load float, ptr %v18, align 4
  %v20 = fadd float %v19, %v17
  store float %v20, ptr %v18, align 4
  %v21 = sub i32 %v12, 1
  %v22 = and i32 %v12, %v21
  %v23 = icmp ne i32 %v22, 0
  br i1 %v23, label %loop10, label %end3

else2:                                            ; preds = %entry
  store volatile <8 x i32> %p3, ptr %slot24, align 1
  store volatile <8 x float> %p4, ptr %slot25, align 1
  %v26 = icmp ne i32 %p1, 0
  br i1 %v26, label %loop30, label %end3

loop30:                                           ; preds = %else2, %loop30
  %v32 = phi i32 [ %v41, %loop30 ], [ %p1, %else2 ]
  %v33 = call i32 @llvm.cttz.i32(i32 %v32, i1 true)
  %v34 = getelementptr i32, ptr %slot24, i32 %v33
  %v35 = load i32, ptr %v34, align 1
  %v36 = getelementptr float, ptr %slot25, i32 %v33
  %v37 = load float, ptr %v36, align 1
  %v38 = getelementptr float, ptr %p0, i32 %v35
  %v39 = atomicrmw fadd ptr %v38, float %v37 monotonic, align 4
  %v40 = sub i32 %v32, 1
  %v41 = and i32 %v32, %v40
  %v42 = icmp ne i32 %v41, 0
  br i1 %v42, label %loop30, label %end3

end3:                                             ; preds = %loop30, %else2, %loop10, %then1
  ret void
}

; Function Attrs: noinline nounwind
define internal void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i32.8float(ptr %p0, ptr %p1, i32 %p2, i1 %p3, <8 x i32> %p4, <8 x float> %p5) #0 {
entry:
  %slot57 = alloca <8 x i32>, align 32
  %slot58 = alloca <8 x float>, align 32
  %v1 = getelementptr i64, ptr %p0, i64 1
  %v2 = load i64, ptr %v1, align 8
  %v3 = call i64 @llvm.usub.sat.i64(i64 %v2, i64 0)
  %v4 = getelementptr i64, ptr %p0, i64 0
  %v5 = load i64, ptr %v4, align 8
  %v6 = trunc i64 %v5 to i32
  %v7 = insertelement <8 x i32> poison, i32 %v6, i32 0
  %v8 = shufflevector <8 x i32> %v7, <8 x i32> poison, <8 x i32> zeroinitializer
  %v9 = trunc i64 %v3 to i32
  %v10 = insertelement <8 x i32> poison, i32 %v9, i32 0
  %v11 = shufflevector <8 x i32> %v10, <8 x i32> poison, <8 x i32> zeroinitializer
  %v12 = sub <8 x i32> %p4, %v8
  %v13 = icmp ult <8 x i32> %v12, %v11
  %v14 = bitcast <8 x i1> %v13 to i8
  %v15 = zext i8 %v14 to i32
  %v16 = and i32 %v15, %p2
  %v17 = icmp eq i32 %v16, %p2
  br i1 %v17, label %then52, label %else19, !prof !0

else19:                                           ; preds = %entry
  %v21 = trunc i32 %p2 to i8
  %v22 = bitcast i8 %v21 to <8 x i1>
  %v23 = sext <8 x i32> %p4 to <8 x i64>
  %v24 = select <8 x i1> %v22, <8 x i64> %v23, <8 x i64> splat (i64 9223372036854775807)
  %v25 = shufflevector <8 x i64> %v24, <8 x i64> %v24, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v26 = shufflevector <8 x i64> %v24, <8 x i64> %v24, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v27 = call <4 x i64> @llvm.smin.v4i64(<4 x i64> %v25, <4 x i64> %v26)
  %v28 = shufflevector <4 x i64> %v27, <4 x i64> %v27, <2 x i32> <i32 0, i32 1>
  %v29 = shufflevector <4 x i64> %v27, <4 x i64> %v27, <2 x i32> <i32 2, i32 3>
  %v30 = call <2 x i64> @llvm.smin.v2i64(<2 x i64> %v28, <2 x i64> %v29)
  %v31 = shufflevector <2 x i64> %v30, <2 x i64> %v30, <1 x i32> zeroinitializer
  %v32 = shufflevector <2 x i64> %v30, <2 x i64> %v30, <1 x i32> <i32 1>
  %v33 = call <1 x i64> @llvm.smin.v1i64(<1 x i64> %v31, <1 x i64> %v32)
  %v34 = extractelement <1 x i64> %v33, i32 0
  %v35 = select <8 x i1> %v22, <8 x i64> %v23, <8 x i64> splat (i64 -9223372036854775808)
  %v36 = shufflevector <8 x i64> %v35, <8 x i64> %v35, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v37 = shufflevector <8 x i64> %v35, <8 x i64> %v35, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v38 = call <4 x i64> @llvm.smax.v4i64(<4 x i64> %v36, <4 x i64> %v37)
  %v39 = shufflevector <4 x i64> %v38, <4 x i64> %v38, <2 x i32> <i32 0, i32 1>
  %v40 = shufflevector <4 x i64> %v38, <4 x i64> %v38, <2 x i32> <i32 2, i32 3>
  %v41 = call <2 x i64> @llvm.smax.v2i64(<2 x i64> %v39, <2 x i64> %v40)
  %v42 = shufflevector <2 x i64> %v41, <2 x i64> %v41, <1 x i32> zeroinitializer
  %v43 = shufflevector <2 x i64> %v41, <2 x i64> %v41, <1 x i32> <i32 1>
  %v44 = call <1 x i64> @llvm.smax.v1i64(<1 x i64> %v42, <1 x i64> %v43)
  %v45 = extractelement <1 x i64> %v44, i32 0
  %v46 = call i32 @llvm.ctpop.i32(i32 %p2)
  %v47 = zext i32 %v46 to i64
  %v48 = mul i64 %v47, 1
  %v49 = add i64 %v45, 1
  %v50 = call i1 @window.reach.f32.4194368.8.0ptr.0ptr.0i64.0i64.0i64.0i1(ptr %p0, ptr %p1, i64 %v34, i64 %v49, i64 %v48, i1 %p3)
  br i1 %v50, label %then52, label %else53

then52:                                           ; preds = %entry, %else19
  %v55 = getelementptr i64, ptr %p0, i64 2
  %v56 = load ptr, ptr %v55, align 8
  store volatile <8 x i32> %p4, ptr %slot57, align 1
  store volatile <8 x float> %p5, ptr %slot58, align 1
  switch i32 %p2, label %loop131 [
    i32 255, label %then60
    i32 0, label %end54
  ]

then60:                                           ; preds = %then52
  %v63 = getelementptr i32, ptr %slot57, i32 0
  %v64 = load i32, ptr %v63, align 1
  %v65 = getelementptr i32, ptr %slot57, i32 1
  %v66 = load i32, ptr %v65, align 1
  %v67 = getelementptr i32, ptr %slot57, i32 2
  %v68 = load i32, ptr %v67, align 1
  %v69 = getelementptr i32, ptr %slot57, i32 3
  %v70 = load i32, ptr %v69, align 1
  %v71 = getelementptr i32, ptr %slot57, i32 4
  %v72 = load i32, ptr %v71, align 1
  %v73 = getelementptr i32, ptr %slot57, i32 5
  %v74 = load i32, ptr %v73, align 1
  %v75 = getelementptr i32, ptr %slot57, i32 6
  %v76 = load i32, ptr %v75, align 1
  %v77 = getelementptr i32, ptr %slot57, i32 7
  %v78 = load i32, ptr %v77, align 1
  %v79 = getelementptr float, ptr %v56, i64 0
  %v80 = getelementptr float, ptr %slot58, i32 0
  %v81 = load float, ptr %v80, align 1
  %v82 = getelementptr float, ptr %v79, i32 %v64
  %v83 = load float, ptr %v82, align 1
  %v84 = fadd float %v83, %v81
  store float %v84, ptr %v82, align 1
  %v85 = getelementptr float, ptr %v56, i64 0
  %v86 = getelementptr float, ptr %slot58, i32 1
  %v87 = load float, ptr %v86, align 1
  %v88 = getelementptr float, ptr %v85, i32 %v66
  %v89 = load float, ptr %v88, align 1
  %v90 = fadd float %v89, %v87
  store float %v90, ptr %v88, align 1
  %v91 = getelementptr float, ptr %v56, i64 0
  %v92 = getelementptr float, ptr %slot58, i32 2
  %v93 = load float, ptr %v92, align 1
  %v94 = getelementptr float, ptr %v91, i32 %v68
  %v95 = load float, ptr %v94, align 1
  %v96 = fadd float %v95, %v93
  store float %v96, ptr %v94, align 1
  %v97 = getelementptr float, ptr %v56, i64 0
  %v98 = getelementptr float, ptr %slot58, i32 3
  %v99 = load float, ptr %v98, align 1
  %v100 = getelementptr float, ptr %v97, i32 %v70
  %v101 = load float, ptr %v100, align 1
  %v102 = fadd float %v101, %v99
  store float %v102, ptr %v100, align 1
  %v103 = getelementptr float, ptr %v56, i64 0
  %v104 = getelementptr float, ptr %slot58, i32 4
  %v105 = load float, ptr %v104, align 1
  %v106 = getelementptr float, ptr %v103, i32 %v72
  %v107 = load float, ptr %v106, align 1
  %v108 = fadd float %v107, %v105
  store float %v108, ptr %v106, align 1
  %v109 = getelementptr float, ptr %v56, i64 0
  %v110 = getelementptr float, ptr %slot58, i32 5
  %v111 = load float, ptr %v110, align 1
  %v112 = getelementptr float, ptr %v109, i32 %v74
  %v113 = load float, ptr %v112, align 1
  %v114 = fadd float %v113, %v111
  store float %v114, ptr %v112, align 1
  %v115 = getelementptr float, ptr %v56, i64 0
  %v116 = getelementptr float, ptr %slot58, i32 6
  %v117 = load float, ptr %v116, align 1
  %v118 = getelementptr float, ptr %v115, i32 %v76
  %v119 = load float, ptr %v118, align 1
  %v120 = fadd float %v119, %v117
  store float %v120, ptr %v118, align 1
  %v121 = getelementptr float, ptr %v56, i64 0
  %v122 = getelementptr float, ptr %slot58, i32 7
  %v123 = load float, ptr %v122, align 1
  %v124 = getelementptr float, ptr %v121, i32 %v78
  %v125 = load float, ptr %v124, align 1
  %v126 = fadd float %v125, %v123
  store float %v126, ptr %v124, align 1
  br label %end54

loop131:                                          ; preds = %then52, %loop131
  %v133 = phi i32 [ %v144, %loop131 ], [ %p2, %then52 ]
  %v134 = call i32 @llvm.cttz.i32(i32 %v133, i1 true)
  %v135 = getelementptr i32, ptr %slot57, i32 %v134
  %v136 = load i32, ptr %v135, align 1
  %v137 = getelementptr float, ptr %v56, i64 0
  %v138 = getelementptr float, ptr %slot58, i32 %v134
  %v139 = load float, ptr %v138, align 1
  %v140 = getelementptr float, ptr %v137, i32 %v136
  %v141 = load float, ptr %v140, align 1
  %v142 = fadd float %v141, %v139
  store float %v142, ptr %v140, align 1
  %v143 = sub i32 %v133, 1
  %v144 = and i32 %v133, %v143
  %v145 = icmp ne i32 %v144, 0
  br i1 %v145, label %loop131, label %end54

else53:                                           ; preds = %else19
  %v146 = add <8 x i32> %p4, zeroinitializer
  call void @atomic_add.f32.0ptr.0i32.0i1.8i32.8float(ptr %p1, i32 %p2, i1 false, <8 x i32> %v146, <8 x float> %p5)
  br label %end54

end54:                                            ; preds = %then60, %then52, %loop131, %else53
  ret void
}

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
  ret void
}

; Function Attrs: noinline nounwind
define internal void @atomic_add.f32.0ptr.0i32.0i1.8i64.8float(ptr %p0, i32 %p1, i1 %p2, <8 x i64> %p3, <8 x float> %p4) #0 {
entry:
  %slot4 = alloca <8 x i64>, align 64
  %slot5 = alloca <8 x float>, align 32
  %slot24 = alloca <8 x i64>, align 64
  %slot25 = alloca <8 x float>, align 32
  br i1 %p2, label %then1, label %else2

then1:                                            ; preds = %entry
  store volatile <8 x i64> %p3, ptr %slot4, align 1
  store volatile <8 x float> %p4, ptr %slot5, align 1
  %v6 = icmp ne i32 %p1, 0
  br i1 %v6, label %loop10, label %end3

loop10:                                           ; preds = %then1, %loop10
  %v12 = phi i32 [ %v22, %loop10 ], [ %p1, %then1 ]
  %v13 = call i32 @llvm.cttz.i32(i32 %v12, i1 true)
  %v14 = getelementptr i64, ptr %slot4, i32 %v13
  %v15 = load i64, ptr %v14, align 1
  %v16 = getelementptr float, ptr %slot5, i32 %v13
  %v17 = load float, ptr %v16, align 1
  %v18 = getelementptr float, ptr %p0, i64 %v15
  %v19 = load float, ptr %v18, align 4
  %v20 = fadd float %v19, %v17
  store float %v20, ptr %v18, align 4
  %v21 = sub i32 %v12, 1
  %v22 = and i32 %v12, %v21
  %v23 = icmp ne i32 %v22, 0
  br i1 %v23, label %loop10, label %end3

else2:                                            ; preds = %entry
  store volatile <8 x i64> %p3, ptr %slot24, align 1
  store volatile <8 x float> %p4, ptr %slot25, align 1
  %v26 = icmp ne i32 %p1, 0
  br i1 %v26, label %loop30, label %end3

loop30:                                           ; preds = %else2, %loop30
  %v32 = phi i32 [ %v41, %loop30 ], [ %p1, %else2 ]
  %v33 = call i32 @llvm.cttz.i32(i32 %v32, i1 true)
  %v34 = getelementptr i64, ptr %slot24, i32 %v33
  %v35 = load i64, ptr %v34, align 1
  %v36 = getelementptr float, ptr %slot25, i32 %v33
  %v37 = load float, ptr %v36, align 1
  %v38 = getelementptr float, ptr %p0, i64 %v35
  %v39 = atomicrmw fadd ptr %v38, float %v37 monotonic, align 4
  %v40 = sub i32 %v32, 1
  %v41 = and i32 %v32, %v40
  %v42 = icmp ne i32 %v41, 0
  br i1 %v42, label %loop30, label %end3

end3:                                             ; preds = %loop30, %else2, %loop10, %then1
  ret void
}

; Function Attrs: noinline nounwind
define internal void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i64.8float(ptr %p0, ptr %p1, i32 %p2, i1 %p3, <8 x i64> %p4, <8 x float> %p5) #0 {
entry:
  %slot54 = alloca <8 x i64>, align 64
  %slot55 = alloca <8 x float>, align 32
  %v1 = getelementptr i64, ptr %p0, i64 1
  %v2 = load i64, ptr %v1, align 8
  %v3 = call i64 @llvm.usub.sat.i64(i64 %v2, i64 0)
  %v4 = getelementptr i64, ptr %p0, i64 0
  %v5 = load i64, ptr %v4, align 8
  %v6 = insertelement <8 x i64> poison, i64 %v5, i32 0
  %v7 = shufflevector <8 x i64> %v6, <8 x i64> poison, <8 x i32> zeroinitializer
  %v8 = insertelement <8 x i64> poison, i64 %v3, i32 0
  %v9 = shufflevector <8 x i64> %v8, <8 x i64> poison, <8 x i32> zeroinitializer
  %v10 = sub <8 x i64> %p4, %v7
  %v11 = icmp ult <8 x i64> %v10, %v9
  %v12 = bitcast <8 x i1> %v11 to i8
  %v13 = zext i8 %v12 to i32
  %v14 = and i32 %v13, %p2
  %v15 = icmp eq i32 %v14, %p2
  br i1 %v15, label %then49, label %else17, !prof !0

else17:                                           ; preds = %entry
  %v19 = trunc i32 %p2 to i8
  %v20 = bitcast i8 %v19 to <8 x i1>
  %v21 = select <8 x i1> %v20, <8 x i64> %p4, <8 x i64> splat (i64 9223372036854775807)
  %v22 = shufflevector <8 x i64> %v21, <8 x i64> %v21, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v23 = shufflevector <8 x i64> %v21, <8 x i64> %v21, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v24 = call <4 x i64> @llvm.smin.v4i64(<4 x i64> %v22, <4 x i64> %v23)
  %v25 = shufflevector <4 x i64> %v24, <4 x i64> %v24, <2 x i32> <i32 0, i32 1>
  %v26 = shufflevector <4 x i64> %v24, <4 x i64> %v24, <2 x i32> <i32 2, i32 3>
  %v27 = call <2 x i64> @llvm.smin.v2i64(<2 x i64> %v25, <2 x i64> %v26)
  %v28 = shufflevector <2 x i64> %v27, <2 x i64> %v27, <1 x i32> zeroinitializer
  %v29 = shufflevector <2 x i64> %v27, <2 x i64> %v27, <1 x i32> <i32 1>
  %v30 = call <1 x i64> @llvm.smin.v1i64(<1 x i64> %v28, <1 x i64> %v29)
  %v31 = extractelement <1 x i64> %v30, i32 0
  %v32 = select <8 x i1> %v20, <8 x i64> %p4, <8 x i64> splat (i64 -9223372036854775808)
  %v33 = shufflevector <8 x i64> %v32, <8 x i64> %v32, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v34 = shufflevector <8 x i64> %v32, <8 x i64> %v32, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v35 = call <4 x i64> @llvm.smax.v4i64(<4 x i64> %v33, <4 x i64> %v34)
  %v36 = shufflevector <4 x i64> %v35, <4 x i64> %v35, <2 x i32> <i32 0, i32 1>
  %v37 = shufflevector <4 x i64> %v35, <4 x i64> %v35, <2 x i32> <i32 2, i32 3>
  %v38 = call <2 x i64> @llvm.smax.v2i64(<2 x i64> %v36, <2 x i64> %v37)
  %v39 = shufflevector <2 x i64> %v38, <2 x i64> %v38, <1 x i32> zeroinitializer
  %v40 = shufflevector <2 x i64> %v38, <2 x i64> %v38, <1 x i32> <i32 1>
  %v41 = call <1 x i64> @llvm.smax.v1i64(<1 x i64> %v39, <1 x i64> %v40)
  %v42 = extractelement <1 x i64> %v41, i32 0
  %v43 = call i32 @llvm.ctpop.i32(i32 %p2)
  %v44 = zext i32 %v43 to i64
  %v45 = mul i64 %v44, 1
  %v46 = add i64 %v42, 1
  %v47 = call i1 @window.reach.f32.4194368.8.0ptr.0ptr.0i64.0i64.0i64.0i1(ptr %p0, ptr %p1, i64 %v31, i64 %v46, i64 %v45, i1 %p3)
  br i1 %v47, label %then49, label %else50

then49:                                           ; preds = %entry, %else17
  %v52 = getelementptr i64, ptr %p0, i64 2
  %v53 = load ptr, ptr %v52, align 8
  store volatile <8 x i64> %p4, ptr %slot54, align 1
  store volatile <8 x float> %p5, ptr %slot55, align 1
  switch i32 %p2, label %loop128 [
    i32 255, label %then57
    i32 0, label %end51
  ]

then57:                                           ; preds = %then49
  %v60 = getelementptr i64, ptr %slot54, i32 0
  %v61 = load i64, ptr %v60, align 1
  %v62 = getelementptr i64, ptr %slot54, i32 1
  %v63 = load i64, ptr %v62, align 1
  %v64 = getelementptr i64, ptr %slot54, i32 2
  %v65 = load i64, ptr %v64, align 1
  %v66 = getelementptr i64, ptr %slot54, i32 3
  %v67 = load i64, ptr %v66, align 1
  %v68 = getelementptr i64, ptr %slot54, i32 4
  %v69 = load i64, ptr %v68, align 1
  %v70 = getelementptr i64, ptr %slot54, i32 5
  %v71 = load i64, ptr %v70, align 1
  %v72 = getelementptr i64, ptr %slot54, i32 6
  %v73 = load i64, ptr %v72, align 1
  %v74 = getelementptr i64, ptr %slot54, i32 7
  %v75 = load i64, ptr %v74, align 1
  %v76 = getelementptr float, ptr %v53, i64 0
  %v77 = getelementptr float, ptr %slot55, i32 0
  %v78 = load float, ptr %v77, align 1
  %v79 = getelementptr float, ptr %v76, i64 %v61
  %v80 = load float, ptr %v79, align 1
  %v81 = fadd float %v80, %v78
  store float %v81, ptr %v79, align 1
  %v82 = getelementptr float, ptr %v53, i64 0
  %v83 = getelementptr float, ptr %slot55, i32 1
  %v84 = load float, ptr %v83, align 1
  %v85 = getelementptr float, ptr %v82, i64 %v63
  %v86 = load float, ptr %v85, align 1
  %v87 = fadd float %v86, %v84
  store float %v87, ptr %v85, align 1
  %v88 = getelementptr float, ptr %v53, i64 0
  %v89 = getelementptr float, ptr %slot55, i32 2
  %v90 = load float, ptr %v89, align 1
  %v91 = getelementptr float, ptr %v88, i64 %v65
  %v92 = load float, ptr %v91, align 1
  %v93 = fadd float %v92, %v90
  store float %v93, ptr %v91, align 1
  %v94 = getelementptr float, ptr %v53, i64 0
  %v95 = getelementptr float, ptr %slot55, i32 3
  %v96 = load float, ptr %v95, align 1
  %v97 = getelementptr float, ptr %v94, i64 %v67
  %v98 = load float, ptr %v97, align 1
  %v99 = fadd float %v98, %v96
  store float %v99, ptr %v97, align 1
  %v100 = getelementptr float, ptr %v53, i64 0
  %v101 = getelementptr float, ptr %slot55, i32 4
  %v102 = load float, ptr %v101, align 1
  %v103 = getelementptr float, ptr %v100, i64 %v69
  %v104 = load float, ptr %v103, align 1
  %v105 = fadd float %v104, %v102
  store float %v105, ptr %v103, align 1
  %v106 = getelementptr float, ptr %v53, i64 0
  %v107 = getelementptr float, ptr %slot55, i32 5
  %v108 = load float, ptr %v107, align 1
  %v109 = getelementptr float, ptr %v106, i64 %v71
  %v110 = load float, ptr %v109, align 1
  %v111 = fadd float %v110, %v108
  store float %v111, ptr %v109, align 1
  %v112 = getelementptr float, ptr %v53, i64 0
  %v113 = getelementptr float, ptr %slot55, i32 6
  %v114 = load float, ptr %v113, align 1
  %v115 = getelementptr float, ptr %v112, i64 %v73
  %v116 = load float, ptr %v115, align 1
  %v117 = fadd float %v116, %v114
  store float %v117, ptr %v115, align 1
  %v118 = getelementptr float, ptr %v53, i64 0
  %v119 = getelementptr float, ptr %slot55, i32 7
  %v120 = load float, ptr %v119, align 1
  %v121 = getelementptr float, ptr %v118, i64 %v75
  %v122 = load float, ptr %v121, align 1
  %v123 = fadd float %v122, %v120
  store float %v123, ptr %v121, align 1
  br label %end51

loop128:                                          ; preds = %then49, %loop128
  %v130 = phi i32 [ %v141, %loop128 ], [ %p2, %then49 ]
  %v131 = call i32 @llvm.cttz.i32(i32 %v130, i1 true)
  %v132 = getelementptr i64, ptr %slot54, i32 %v131
  %v133 = load i64, ptr %v132, align 1
  %v134 = getelementptr float, ptr %v53, i64 0
  %v135 = getelementptr float, ptr %slot55, i32 %v131
  %v136 = load float, ptr %v135, align 1
  %v137 = getelementptr float, ptr %v134, i64 %v133
  %v138 = load float, ptr %v137, align 1
  %v139 = fadd float %v138, %v136
  store float %v139, ptr %v137, align 1
  %v140 = sub i32 %v130, 1
  %v141 = and i32 %v130, %v140
  %v142 = icmp ne i32 %v141, 0
  br i1 %v142, label %loop128, label %end51

else50:                                           ; preds = %else17
  %v143 = add <8 x i64> %p4, zeroinitializer
  call void @atomic_add.f32.0ptr.0i32.0i1.8i64.8float(ptr %p1, i32 %p2, i1 false, <8 x i64> %v143, <8 x float> %p5)
  br label %end51

end51:                                            ; preds = %then57, %then49, %loop128, %else50
  ret void
}

; Function Attrs: noinline nounwind
define internal void @k0_lookup_adjoint.dense.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = sub i32 %last, %first
  %v4 = zext i32 %v3 to i64
  %v5 = mul i64 %v4, 4
  %v6 = getelementptr i8, ptr %workspace, i64 0
  %v7 = getelementptr i8, ptr %block, i64 64
  %v8 = load i32, ptr %v7, align 4, !invariant.load !1
  %v9 = sext i32 %v8 to i64
  %v10 = mul i64 1, %v9
  %v11 = getelementptr i64, ptr %v6, i64 1
  store i64 0, ptr %v11, align 8
  %v12 = getelementptr i64, ptr %v6, i64 5
  store i64 0, ptr %v12, align 8
  %v13 = getelementptr i64, ptr %v6, i64 6
  store i64 0, ptr %v13, align 8
  %v14 = getelementptr i64, ptr %v6, i64 7
  store i64 %v10, ptr %v14, align 8
  %v15 = getelementptr i8, ptr %block, i64 32
  %v16 = load i64, ptr %v15, align 8, !invariant.load !1
  %v17 = inttoptr i64 %v16 to ptr
  %v18 = getelementptr i8, ptr %workspace, i64 4194368
  %v19 = getelementptr i8, ptr %block, i64 64
  %v20 = load i32, ptr %v19, align 4, !invariant.load !1
  %v21 = sext i32 %v20 to i64
  %v22 = mul i64 1, %v21
  %v23 = getelementptr i8, ptr %v18, i64 1024
  %v24 = call i64 @llvm.umin.i64(i64 %v5, i64 4096)
  %v25 = icmp ule i64 %v22, %v24
  %v26 = select i1 %v25, i64 %v22, i64 0
  %v27 = sub i64 0, 0
  %v28 = getelementptr double, ptr %v23, i64 %v27
  %v29 = getelementptr i8, ptr %v23, i64 32768
  %v37 = icmp ult i64 0, %v26
  br i1 %v37, label %loop41, label %end40

loop41:                                           ; preds = %entry, %loop41
  %v43 = phi i64 [ %v45, %loop41 ], [ 0, %entry ]
  %v44 = getelementptr double, ptr %v23, i64 %v43
  store <8 x double> splat (double -0.000000e+00), ptr %v44, align 1
  %v45 = add nuw i64 %v43, 8
  %v46 = icmp ult i64 %v45, %v26
  br i1 %v46, label %loop41, label %end40

end40:                                            ; preds = %entry, %loop41
  %v47 = sub i32 1, 1
  %v48 = add i32 %first, %v47
  %v49 = udiv i32 %v48, 1
  %v50 = sub i32 1, 1
  %v51 = add i32 %last, %v50
  %v52 = udiv i32 %v51, 1
  %v53 = icmp ult i32 %v49, %v52
  br i1 %v53, label %then54, label %end56

then54:                                           ; preds = %end40
  %v59 = sub i32 %v52, %v49
  br label %loop60

loop60:                                           ; preds = %end190, %then54
  %slot30.0 = phi i32 [ 0, %then54 ], [ %slot30.1, %end190 ]
  %v62 = phi i32 [ 0, %then54 ], [ %v305, %end190 ]
  %v63 = phi i32 [ %v49, %then54 ], [ 0, %end190 ]
  %v64 = phi i32 [ %v59, %then54 ], [ %v303, %end190 ]
  %v65 = getelementptr i8, ptr %block, i64 56
  %v66 = load i32, ptr %v65, align 4, !invariant.load !1
  %v67 = sub i32 %v66, %v63
  %v68 = call i32 @llvm.umin.i32(i32 %v67, i32 %v64)
  %v69 = add i32 %v63, %v68
  %v70 = and i32 %v68, -8
  %v71 = add i32 %v63, %v70
  %v72 = icmp ult i32 %v63, %v71
  br i1 %v72, label %loop76, label %end75

loop76:                                           ; preds = %loop60, %end149
  %slot30.2 = phi i32 [ %slot30.6, %end149 ], [ %slot30.0, %loop60 ]
  %v78 = phi i32 [ %v185, %end149 ], [ %v63, %loop60 ]
  %v79 = getelementptr i8, ptr %block, i64 52
  %v80 = load i32, ptr %v79, align 4, !invariant.load !1
  %v81 = add i32 %v80, %v78
  %v82 = getelementptr i8, ptr %block, i64 8
  %v83 = load i64, ptr %v82, align 8, !invariant.load !1
  %v84 = inttoptr i64 %v83 to ptr
  %v85 = getelementptr i8, ptr %block, i64 24
  %v86 = load i64, ptr %v85, align 8, !invariant.load !1
  %v87 = inttoptr i64 %v86 to ptr
  %v88 = getelementptr i8, ptr %block, i64 32
  %v89 = load i64, ptr %v88, align 8, !invariant.load !1
  %v90 = inttoptr i64 %v89 to ptr
  %v91 = getelementptr i32, ptr %v84, i32 %v81
  %v92 = load <8 x i32>, ptr %v91, align 4, !invariant.load !1
  %v93 = icmp slt <8 x i32> %v92, zeroinitializer
  %v94 = getelementptr i8, ptr %block, i64 64
  %v95 = load i32, ptr %v94, align 4, !invariant.load !1
  %v96 = insertelement <8 x i32> poison, i32 %v95, i32 0
  %v97 = shufflevector <8 x i32> %v96, <8 x i32> poison, <8 x i32> zeroinitializer
  %v98 = add <8 x i32> %v92, %v97
  %v99 = select <8 x i1> %v93, <8 x i32> %v98, <8 x i32> %v92
  %v100 = getelementptr i8, ptr %block, i64 64
  %v101 = load i32, ptr %v100, align 4, !invariant.load !1
  %v102 = insertelement <8 x i32> poison, i32 %v101, i32 0
  %v103 = shufflevector <8 x i32> %v102, <8 x i32> poison, <8 x i32> zeroinitializer
  %v104 = icmp ult <8 x i32> %v99, %v103
  %v105 = getelementptr float, ptr %v87, i32 0
  %v106 = load float, ptr %v105, align 4, !invariant.load !1
  %v107 = getelementptr i8, ptr %block, i64 68
  %v108 = load i32, ptr %v107, align 4, !invariant.load !1
  %v109 = icmp ne i32 %v108, 0
  br i1 %v109, label %then110, label %end112

then110:                                          ; preds = %loop76
  %v113 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v104)
  br i1 %v113, label %then114, label %end112

then114:                                          ; preds = %then110
  br i1 %v25, label %then117, label %else118

then117:                                          ; preds = %then114
  %v120 = insertelement <8 x float> poison, float %v106, i32 0
  %v121 = shufflevector <8 x float> %v120, <8 x float> poison, <8 x i32> zeroinitializer
  %v122 = bitcast <8 x i1> %v104 to i8
  %v123 = zext i8 %v122 to i32
  %v124 = fpext <8 x float> %v121 to <8 x double>
  %v126 = getelementptr i8, ptr %v29, i32 %slot30.2
  %v127 = getelementptr i8, ptr %v126, i64 0
  %v128 = getelementptr i8, ptr %v29, i32 %slot30.2
  %v129 = getelementptr i8, ptr %v128, i64 32
  %v130 = getelementptr i8, ptr %v29, i32 %slot30.2
  %v131 = getelementptr i8, ptr %v130, i64 96
  store <8 x i32> %v99, ptr %v127, align 1
  store <8 x double> %v124, ptr %v129, align 1
  store i32 %v123, ptr %v131, align 1
  %v132 = add i32 %slot30.2, 128
  %v133 = icmp ugt i32 %v132, 8064
  br i1 %v133, label %then134, label %end112, !prof !2

then134:                                          ; preds = %then117
  call void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %v28, ptr %v29, i32 %v132)
  br label %end112

else118:                                          ; preds = %then114
  %v138 = insertelement <8 x float> poison, float %v106, i32 0
  %v139 = shufflevector <8 x float> %v138, <8 x float> poison, <8 x i32> zeroinitializer
  %v140 = bitcast <8 x i1> %v104 to i8
  %v141 = zext i8 %v140 to i32
  call void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i32.8float(ptr %v6, ptr %v90, i32 %v141, i1 %alone, <8 x i32> %v99, <8 x float> %v139)
  br label %end112

end112:                                           ; preds = %loop76, %then134, %then117, %else118, %then110
  %slot30.6 = phi i32 [ %slot30.2, %then110 ], [ %v132, %then117 ], [ %slot30.2, %else118 ], [ 0, %then134 ], [ %slot30.2, %loop76 ]
  %v143 = insertelement <8 x i32> poison, i32 %v101, i32 0
  %v144 = shufflevector <8 x i32> %v143, <8 x i32> poison, <8 x i32> zeroinitializer
  %v145 = icmp ule <8 x i32> %v144, %v99
  %v146 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v145)
  br i1 %v146, label %then147, label %end149

then147:                                          ; preds = %end112
  %v150 = getelementptr i32, ptr %v84, i32 %v81
  %v151 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v150, <8 x i1> %v145, <8 x i32> zeroinitializer)
  %v152 = icmp slt <8 x i32> %v151, zeroinitializer
  %v153 = getelementptr i8, ptr %block, i64 64
  %v154 = load i32, ptr %v153, align 4, !invariant.load !1
  %v155 = insertelement <8 x i32> poison, i32 %v154, i32 0
  %v156 = shufflevector <8 x i32> %v155, <8 x i32> poison, <8 x i32> zeroinitializer
  %v157 = add <8 x i32> %v151, %v156
  %v158 = select <8 x i1> %v152, <8 x i32> %v157, <8 x i32> %v151
  %v159 = insertelement <8 x i32> poison, i32 %v101, i32 0
  %v160 = shufflevector <8 x i32> %v159, <8 x i32> poison, <8 x i32> zeroinitializer
  %v161 = icmp ule <8 x i32> %v160, %v158
  %v162 = and <8 x i1> %v145, %v161
  %v163 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v162)
  br i1 %v163, label %then164, label %end149, !prof !2

then164:                                          ; preds = %then147
  %v167 = bitcast <8 x i1> %v162 to i8
  %v168 = zext i8 %v167 to i32
  %v169 = call i32 @llvm.cttz.i32(i32 %v168, i1 true)
  %v170 = extractelement <8 x i32> %v151, i32 %v169
  %v171 = zext i32 %v170 to i64
  %v172 = getelementptr i8, ptr %block, i64 64
  %v173 = load i32, ptr %v172, align 4, !invariant.load !1
  %v177 = zext i32 %v173 to i64
  %v178 = getelementptr i8, ptr %block, i64 0
  %v179 = load i64, ptr %v178, align 8, !invariant.load !1
  %v180 = getelementptr i8, ptr %block, i64 48
  %v181 = load i32, ptr %v180, align 4, !invariant.load !1
  %v182 = inttoptr i64 %v179 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v182, i32 %v181, i32 1, i64 %v171, i64 %v177)
  br label %end149

end149:                                           ; preds = %end112, %then164, %then147
  %v185 = add nuw i32 %v78, 8
  %v186 = icmp ult i32 %v185, %v71
  br i1 %v186, label %loop76, label %end75

end75:                                            ; preds = %loop60, %end149
  %slot30.7 = phi i32 [ %slot30.6, %end149 ], [ %slot30.0, %loop60 ]
  %v187 = icmp ne i32 %v71, %v69
  br i1 %v187, label %then188, label %end190

then188:                                          ; preds = %end75
  %v191 = sub i32 %v69, %v71
  %v192 = insertelement <8 x i32> poison, i32 %v191, i32 0
  %v193 = shufflevector <8 x i32> %v192, <8 x i32> poison, <8 x i32> zeroinitializer
  %v194 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v193
  %v195 = getelementptr i8, ptr %block, i64 52
  %v196 = load i32, ptr %v195, align 4, !invariant.load !1
  %v197 = add i32 %v196, %v71
  %v198 = getelementptr i8, ptr %block, i64 8
  %v199 = load i64, ptr %v198, align 8, !invariant.load !1
  %v200 = inttoptr i64 %v199 to ptr
  %v201 = getelementptr i8, ptr %block, i64 24
  %v202 = load i64, ptr %v201, align 8, !invariant.load !1
  %v203 = inttoptr i64 %v202 to ptr
  %v204 = getelementptr i8, ptr %block, i64 32
  %v205 = load i64, ptr %v204, align 8, !invariant.load !1
  %v206 = inttoptr i64 %v205 to ptr
  %v207 = getelementptr i32, ptr %v200, i32 %v197
  %v208 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v207, <8 x i1> %v194, <8 x i32> zeroinitializer)
  %v209 = icmp slt <8 x i32> %v208, zeroinitializer
  %v210 = getelementptr i8, ptr %block, i64 64
  %v211 = load i32, ptr %v210, align 4, !invariant.load !1
  %v212 = insertelement <8 x i32> poison, i32 %v211, i32 0
  %v213 = shufflevector <8 x i32> %v212, <8 x i32> poison, <8 x i32> zeroinitializer
  %v214 = add <8 x i32> %v208, %v213
  %v215 = select <8 x i1> %v209, <8 x i32> %v214, <8 x i32> %v208
  %v216 = getelementptr i8, ptr %block, i64 64
  %v217 = load i32, ptr %v216, align 4, !invariant.load !1
  %v218 = insertelement <8 x i32> poison, i32 %v217, i32 0
  %v219 = shufflevector <8 x i32> %v218, <8 x i32> poison, <8 x i32> zeroinitializer
  %v220 = icmp ult <8 x i32> %v215, %v219
  %v221 = getelementptr float, ptr %v203, i32 0
  %v222 = load float, ptr %v221, align 4, !invariant.load !1
  %v223 = getelementptr i8, ptr %block, i64 68
  %v224 = load i32, ptr %v223, align 4, !invariant.load !1
  %v225 = icmp ne i32 %v224, 0
  br i1 %v225, label %then226, label %end228

then226:                                          ; preds = %then188
  %v229 = and <8 x i1> %v194, %v220
  %v230 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v229)
  br i1 %v230, label %then231, label %end228

then231:                                          ; preds = %then226
  br i1 %v25, label %then234, label %else235

then234:                                          ; preds = %then231
  %v237 = insertelement <8 x float> poison, float %v222, i32 0
  %v238 = shufflevector <8 x float> %v237, <8 x float> poison, <8 x i32> zeroinitializer
  %v239 = bitcast <8 x i1> %v229 to i8
  %v240 = zext i8 %v239 to i32
  %v241 = fpext <8 x float> %v238 to <8 x double>
  %v243 = getelementptr i8, ptr %v29, i32 %slot30.7
  %v244 = getelementptr i8, ptr %v243, i64 0
  %v245 = getelementptr i8, ptr %v29, i32 %slot30.7
  %v246 = getelementptr i8, ptr %v245, i64 32
  %v247 = getelementptr i8, ptr %v29, i32 %slot30.7
  %v248 = getelementptr i8, ptr %v247, i64 96
  store <8 x i32> %v215, ptr %v244, align 1
  store <8 x double> %v241, ptr %v246, align 1
  store i32 %v240, ptr %v248, align 1
  %v249 = add i32 %slot30.7, 128
  %v250 = icmp ugt i32 %v249, 8064
  br i1 %v250, label %then251, label %end228, !prof !2

then251:                                          ; preds = %then234
  call void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %v28, ptr %v29, i32 %v249)
  br label %end228

else235:                                          ; preds = %then231
  %v255 = insertelement <8 x float> poison, float %v222, i32 0
  %v256 = shufflevector <8 x float> %v255, <8 x float> poison, <8 x i32> zeroinitializer
  %v257 = bitcast <8 x i1> %v229 to i8
  %v258 = zext i8 %v257 to i32
  call void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i32.8float(ptr %v6, ptr %v206, i32 %v258, i1 %alone, <8 x i32> %v215, <8 x float> %v256)
  br label %end228

end228:                                           ; preds = %then188, %then251, %then234, %else235, %then226
  %slot30.11 = phi i32 [ %slot30.7, %then226 ], [ %v249, %then234 ], [ %slot30.7, %else235 ], [ 0, %then251 ], [ %slot30.7, %then188 ]
  %v260 = insertelement <8 x i32> poison, i32 %v217, i32 0
  %v261 = shufflevector <8 x i32> %v260, <8 x i32> poison, <8 x i32> zeroinitializer
  %v262 = icmp ule <8 x i32> %v261, %v215
  %v263 = and <8 x i1> %v194, %v262
  %v264 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v263)
  br i1 %v264, label %then265, label %end190

then265:                                          ; preds = %end228
  %v268 = getelementptr i32, ptr %v200, i32 %v197
  %v269 = call <8 x i32> @llvm.masked.load.v8i32.p0(ptr align 4 %v268, <8 x i1> %v263, <8 x i32> zeroinitializer)
  %v270 = icmp slt <8 x i32> %v269, zeroinitializer
  %v271 = getelementptr i8, ptr %block, i64 64
  %v272 = load i32, ptr %v271, align 4, !invariant.load !1
  %v273 = insertelement <8 x i32> poison, i32 %v272, i32 0
  %v274 = shufflevector <8 x i32> %v273, <8 x i32> poison, <8 x i32> zeroinitializer
  %v275 = add <8 x i32> %v269, %v274
  %v276 = select <8 x i1> %v270, <8 x i32> %v275, <8 x i32> %v269
  %v277 = insertelement <8 x i32> poison, i32 %v217, i32 0
  %v278 = shufflevector <8 x i32> %v277, <8 x i32> poison, <8 x i32> zeroinitializer
  %v279 = icmp ule <8 x i32> %v278, %v276
  %v280 = and <8 x i1> %v263, %v279
  %v281 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v280)
  br i1 %v281, label %then282, label %end190, !prof !2

then282:                                          ; preds = %then265
  %v285 = bitcast <8 x i1> %v280 to i8
  %v286 = zext i8 %v285 to i32
  %v287 = call i32 @llvm.cttz.i32(i32 %v286, i1 true)
  %v288 = extractelement <8 x i32> %v269, i32 %v287
  %v289 = zext i32 %v288 to i64
  %v290 = getelementptr i8, ptr %block, i64 64
  %v291 = load i32, ptr %v290, align 4, !invariant.load !1
  %v295 = zext i32 %v291 to i64
  %v296 = getelementptr i8, ptr %block, i64 0
  %v297 = load i64, ptr %v296, align 8, !invariant.load !1
  %v298 = getelementptr i8, ptr %block, i64 48
  %v299 = load i32, ptr %v298, align 4, !invariant.load !1
  %v300 = inttoptr i64 %v297 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v300, i32 %v299, i32 1, i64 %v289, i64 %v295)
  br label %end190

end190:                                           ; preds = %end75, %then265, %then282, %end228
  %slot30.1 = phi i32 [ %slot30.11, %then265 ], [ %slot30.11, %end228 ], [ %slot30.11, %then282 ], [ %slot30.7, %end75 ]
  %v303 = sub i32 %v64, %v68
  %v304 = icmp ne i32 %v303, 0
  %v305 = add i32 %v62, 1
  br i1 %v304, label %loop60, label %end56

end56:                                            ; preds = %end40, %end190
  %slot30.12 = phi i32 [ %slot30.1, %end190 ], [ 0, %end40 ]
  call void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %v28, ptr %v29, i32 %slot30.12)
  %v307 = icmp ult i64 0, %v26
  br i1 %v307, label %loop311, label %end310

loop311:                                          ; preds = %end56, %end322
  %v313 = phi i64 [ %v344, %end322 ], [ 0, %end56 ]
  %v314 = add i64 0, %v313
  %v315 = getelementptr double, ptr %v28, i64 %v314
  %v316 = load <8 x double>, ptr %v315, align 1
  %v317 = fcmp une <8 x double> %v316, zeroinitializer
  %v318 = fptrunc <8 x double> %v316 to <8 x float>
  %v319 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v317)
  br i1 %v319, label %then320, label %end322

then320:                                          ; preds = %loop311
  %v323 = getelementptr i64, ptr %v6, i64 1
  %v324 = load i64, ptr %v323, align 8
  %v325 = call i64 @llvm.usub.sat.i64(i64 %v324, i64 7)
  %v326 = getelementptr i64, ptr %v6, i64 0
  %v327 = load i64, ptr %v326, align 8
  %v328 = sub i64 %v314, %v327
  %v329 = icmp ult i64 %v328, %v325
  br i1 %v329, label %then330, label %else331, !prof !0

then330:                                          ; preds = %then320
  %v333 = getelementptr i64, ptr %v6, i64 2
  %v334 = load ptr, ptr %v333, align 8
  %v335 = getelementptr float, ptr %v334, i64 %v314
  %v336 = load <8 x float>, ptr %v335, align 1
  %v337 = fadd <8 x float> %v336, %v318
  %v338 = select <8 x i1> %v317, <8 x float> %v337, <8 x float> %v336
  store volatile <8 x float> %v338, ptr %v335, align 1
  br label %end322

else331:                                          ; preds = %then320
  %v339 = insertelement <8 x i64> poison, i64 %v314, i32 0
  %v340 = shufflevector <8 x i64> %v339, <8 x i64> poison, <8 x i32> zeroinitializer
  %v341 = add <8 x i64> %v340, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v342 = bitcast <8 x i1> %v317 to i8
  %v343 = zext i8 %v342 to i32
  call void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i64.8float(ptr %v6, ptr %v17, i32 %v343, i1 %alone, <8 x i64> %v341, <8 x float> %v318)
  br label %end322

end322:                                           ; preds = %loop311, %then330, %else331
  %v344 = add nuw i64 %v313, 8
  %v345 = icmp ult i64 %v344, %v26
  br i1 %v345, label %loop311, label %end310

end310:                                           ; preds = %end56, %end322
  br i1 %alone, label %end348, label %else347

else347:                                          ; preds = %end310
  call void @window.flush.f32.0ptr(ptr %v6)
  br label %end348

end348:                                           ; preds = %end310, %else347
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup_adjoint.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  br i1 %v17, label %then18, label %end20, !prof !0

then18:                                           ; preds = %loop9
  call void @k0_lookup_adjoint.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctpop.i32(i32) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #4

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <8 x i32> @llvm.masked.load.v8i32.p0(ptr captures(none), <8 x i1>, <8 x i32>) #5

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <1 x i64> @llvm.smax.v1i64(<1 x i64>, <1 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x i64> @llvm.smax.v2i64(<2 x i64>, <2 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i64> @llvm.smax.v4i64(<4 x i64>, <4 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <1 x i64> @llvm.smin.v1i64(<1 x i64>, <1 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x i64> @llvm.smin.v2i64(<2 x i64>, <2 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i64> @llvm.smin.v4i64(<4 x i64>, <4 x i64>) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.umin.i64(i64, i64) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.usub.sat.i64(i64, i64) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>) #4

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v4i1(<4 x i1>) #4

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #6

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #7

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #6 = { nounwind }
attributes #7 = { nounwind memory(argmem: write) }

!0 = !{!"branch_weights", i32 1000, i32 1}
!1 = !{}
!2 = !{!"branch_weights", i32 1, i32 1000}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @report.0ptr.0i32.0i32.0i64.0i64(ptr %p0, i32 %p1, i32 %p2, i64 %p3, i64 %p4) #0 {
entry:
  %v1 = getelementptr i8, ptr %p0, i64 0
  %v2 = cmpxchg ptr %v1, i32 0, i32 %p2 monotonic monotonic, align 4
  %v3 = extractvalue { i32, i1 } %v2, 0
  %v4 = icmp eq i32 %v3, 0
  br i1 %v4, label %then5, label %end7

then5:                                            ; preds = %entry
  %v8 = getelementptr i8, ptr %p0, i64 4
  store i32 %p1, ptr %v8, align 4
  %v9 = getelementptr i8, ptr %p0, i64 8
  store i64 %p3, ptr %v9, align 8
  %v10 = getelementptr i8, ptr %p0, i64 16
  store i64 %p4, ptr %v10, align 8
  br label %end7

end7:                                             ; preds = %entry, %then5
  ret void
}

; Function Attrs: noinline nounwind
define internal void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %p0, ptr %p1, i32 %p2) #0 {
entry:
  %v1 = icmp ult i32 0, %p2
  br i1 %v1, label %loop5, label %end4

loop5:                                            ; preds = %entry, %end18
  %v7 = phi i32 [ %v102, %end18 ], [ 0, %entry ]
  %v8 = getelementptr i8, ptr %p1, i32 %v7
  %v9 = getelementptr i8, ptr %v8, i64 0
  %v10 = getelementptr i8, ptr %p1, i32 %v7
  %v11 = getelementptr i8, ptr %v10, i64 32
  %v12 = getelementptr i8, ptr %p1, i32 %v7
  %v13 = getelementptr i8, ptr %v12, i64 96
  %v14 = load i32, ptr %v13, align 4
  switch i32 %v14, label %loop87 [
    i32 255, label %then16
    i32 0, label %end18
  ]

then16:                                           ; preds = %loop5
  %v19 = getelementptr i32, ptr %v9, i32 0
  %v20 = load i32, ptr %v19, align 1
  %v21 = getelementptr i32, ptr %v9, i32 1
  %v22 = load i32, ptr %v21, align 1
  %v23 = getelementptr i32, ptr %v9, i32 2
  %v24 = load i32, ptr %v23, align 1
  %v25 = getelementptr i32, ptr %v9, i32 3
  %v26 = load i32, ptr %v25, align 1
  %v27 = getelementptr i32, ptr %v9, i32 4
  %v28 = load i32, ptr %v27, align 1
  %v29 = getelementptr i32, ptr %v9, i32 5
  %v30 = load i32, ptr %v29, align 1
  %v31 = getelementptr i32, ptr %v9, i32 6
  %v32 = load i32, ptr %v31, align 1
  %v33 = getelementptr i32, ptr %v9, i32 7
  %v34 = load i32, ptr %v33, align 1
  %v35 = getelementptr double, ptr %p0, i64 0
  %v36 = getelementptr double, ptr %v11, i32 0
  %v37 = load double, ptr %v36, align 1
  %v38 = getelementptr double, ptr %v35, i32 %v20
  %v39 = load double, ptr %v38, align 1
  %v40 = fadd double %v39, %v37
  store double %v40, ptr %v38, align 1
  %v41 = getelementptr double, ptr %p0, i64 0
  %v42 = getelementptr double, ptr %v11, i32 1
  %v43 = load double, ptr %v42, align 1
  %v44 = getelementptr double, ptr %v41, i32 %v22
  %v45 = load double, ptr %v44, align 1
  %v46 = fadd double %v45, %v43
  store double %v46, ptr %v44, align 1
  %v47 = getelementptr double, ptr %p0, i64 0
  %v48 = getelementptr double, ptr %v11, i32 2
  %v49 = load double, ptr %v48, align 1
  %v50 = getelementptr double, ptr %v47, i32 %v24
  %v51 = load double, ptr %v50, align 1
  %v52 = fadd double %v51, %v49
  store double %v52, ptr %v50, align 1
  %v53 = getelementptr double, ptr %p0, i64 0
  %v54 = getelementptr double, ptr %v11, i32 3
  %v55 = load double, ptr %v54, align 1
  %v56 = getelementptr double, ptr %v53, i32 %v26
  %v57 = load double, ptr %v56, align 1
  %v58 = fadd double %v57, %v55
  store double %v58, ptr %v56, align 1
  %v59 = getelementptr double, ptr %p0, i64 0
  %v60 = getelementptr double, ptr %v11, i32 4
  %v61 = load double, ptr %v60, align 1
  %v62 = getelementptr double, ptr %v59, i32 %v28
  %v63 = load double, ptr %v62, align 1
  %v64 = fadd double %v63, %v61
  store double %v64, ptr %v62, align 1
  %v65 = getelementptr double, ptr %p0, i64 0
  %v66 = getelementptr double, ptr %v11, i32 5
  %v67 = load double, ptr %v66, align 1
  %v68 = getelementptr double, ptr %v65, i32 %v30
  %v69 = load double, ptr %v68, align 1
  %v70 = fadd double %v69, %v67
  store double %v70, ptr %v68, align 1
  %v71 = getelementptr double, ptr %p0, i64 0
  %v72 = getelementptr double, ptr %v11, i32 6
  %v73 = load double, ptr %v72, align 1
  %v74 = getelementptr double, ptr %v71, i32 %v32
  %v75 = load double, ptr %v74, align 1
  %v76 = fadd double %v75, %v73
  store double %v76, ptr %v74, align 1
  %v77 = getelementptr double, ptr %p0, i64 0
  %v78 = getelementptr double, ptr %v11, i32 7
  %v79 = load double, ptr %v78, align 1
  %v80 = getelementptr double, ptr %v77, i32 %v34
  %v81 = load double, ptr %v80, align 1
  %v82 = fadd double %v81, %v79
  store double %v82, ptr %v80, align 1
  br label %end18

loop87:                                           ; preds = %loop5, %loop87
  %v89 = phi i32 [ %v100, %loop87 ], [ %v14, %loop5 ]
  %v90 = call i32 @llvm.cttz.i32(i32 %v89, i1 true)
  %v91 = getelementptr i32, ptr %v9, i32 %v90
  %v92 = load i32, ptr %v91, align 1
  %v93 = getelementptr double, ptr %p0, i64 0
  %v94 = getelementptr double, ptr %v11, i32 %v90
  %v95 = load double, ptr %v94, align 1
  %v96 = getelementptr double, ptr %v93, i32 %v92
  %v97 = load double, ptr %v96, align 1
  %v98 = fadd double %v97, %v95
  store double %v98, ptr %v96, align 1
  %v99 = sub i32 %v89, 1
  %v100 = and i32 %v89, %v99
  %v101 = icmp ne i32 %v100, 0
  br i1 %v101, label %loop87, label %end18

end18:                                            ; preds = %loop87, %loop5, %then16
  %v102 = add nuw i32 %v7, 128
  %v103 = icmp ult i32 %v102, %p2
  br i1 %v103, label %loop5, label %end4

end4:                                             ; preds = %entry, %end18
  ret void
}

; Function Attrs: noinline nounwind
define internal void @atomic_add.f32.0ptr.0i32.0i1.4i32.4float(ptr %p0, i32 %p1, i1 %p2, <4 x i32> %p3, <4 x float> %p4) #0 {
entry:
  %slot4 = alloca <4 x i32>, align 16
  %slot5 = alloca <4 x float>, align 16
  %slot24 = alloca <4 x i32>, align 16
  %slot25 = alloca <4 x float>, align 16
  br i1 %p2, label %then1, label %else2

then1:                                            ; preds = %entry
  store volatile <4 x i32> %p3, ptr %slot4, align 1
  store volatile <4 x float> %p4, ptr %slot5, align 1
  %v6 = icmp ne i32 %p1, 0
  br i1 %v6, label %loop10, label %end3

loop10:                                           ; preds = %then1, %loop10
  %v12 = phi i32 [ %v22, %loop10 ], [ %p1, %then1 ]
  %v13 = call i32 @llvm.cttz.i32(i32 %v12, i1 true)
  %v14 = getelementptr i32, ptr %slot4, i32 %v13
  %v15 = load i32, ptr %v14, align 1
  %v16 = getelementptr float, ptr %slot5, i32 %v13
  %v17 = load float, ptr %v16, align 1
  %v18 = getelementptr float, ptr %p0, i32 %v15
  %v19 = load float, ptr %v18, align 4
  %v20 = fadd float %v19, %v17
  store float %v20, ptr %v18, align 4
  %v21 = sub i32 %v12, 1
  %v22 = and i32 %v12, %v21
  %v23 = icmp ne i32 %v22, 0
  br i1 %v23, label %loop10, label %end3

else2:                                            ; preds = %entry
  store volatile <4 x i32> %p3, ptr %slot24, align 1
  store volatile <4 x float> %p4, ptr %slot25, align 1
  %v26 = icmp ne i32 %p1, 0
  br i1 %v26, label %loop30, label %end3

loop30:                                           ; preds = %else2, %loop30
  %v32 = phi i32 [ %v41, %loop30 ], [ %p1, %else2 ]
  %v33 = call i32 @llvm.cttz.i32(i32 %v32, i1 true)
  %v34 = getelementptr i32, ptr %slot24, i32 %v33
  %v35 = load i32, ptr %v34, align 1
  %v36 = getelementptr float, ptr %slot25, i32 %v33
  %v37 = load float, ptr %v36, align 1
  %v38 = getelementptr float, ptr %p0, i32 %v35
  %v39 = atomicrmw fadd ptr %v38, float %v37 monotonic, align 4
  %v40 = sub i32 %v32, 1
  %v41 = and i32 %v32, %v40
  %v42 = icmp ne i32 %v41, 0
  br i1 %v42, label %loop30, label %end3

end3:                                             ; preds = %loop30, %else2, %loop10, %then1
  ret void
}

; Function Attrs: noinline nounwind
define internal void @window.flush.f32.0ptr(ptr %p0) #0 {
entry:
  %v1 = getelementptr i64, ptr %p0, i64 0
  %v2 = load i64, ptr %v1, align 8
  %v3 = getelementptr i64, ptr %p0, i64 2
  %v4 = load ptr, ptr %v3, align 8
  %v5 = getelementptr i64, ptr %p0, i64 3
  %v6 = load ptr, ptr %v5, align 8
  %v7 = ptrtoint ptr %v6 to i64
  %v8 = and i64 %v7, 15
  %v9 = icmp eq i64 %v8, 0
  %v10 = getelementptr i64, ptr %p0, i64 1
  %v11 = load i64, ptr %v10, align 8
  %v12 = icmp ult i64 0, %v11
  br i1 %v12, label %loop16, label %end15

loop16:                                           ; preds = %entry, %end27
  %v18 = phi i64 [ %v45, %end27 ], [ 0, %entry ]
  %v19 = add i64 %v2, %v18
  %v20 = getelementptr float, ptr %v4, i64 %v19
  %v21 = load <4 x float>, ptr %v20, align 1
  %v22 = fcmp une <4 x float> %v21, zeroinitializer
  %v23 = getelementptr float, ptr %v6, i64 %v19
  %v24 = call i1 @llvm.vector.reduce.or.v4i1(<4 x i1> %v22)
  br i1 %v24, label %then25, label %end27

then25:                                           ; preds = %loop16
  br i1 %v9, label %then28, label %else29

then28:                                           ; preds = %then25
  %v31 = load i128, ptr %v23, align 16
  br label %loop32

loop32:                                           ; preds = %loop32, %then28
  %v34 = phi i128 [ %v31, %then28 ], [ %v42, %loop32 ]
  %v35 = bitcast i128 %v34 to <4 x float>
  %v36 = fadd <4 x float> %v35, %v21
  %v37 = select <4 x i1> %v22, <4 x float> %v36, <4 x float> %v35
  %v38 = bitcast <4 x float> %v37 to i128
  %v39 = cmpxchg ptr %v23, i128 %v34, i128 %v38 monotonic monotonic, align 16
  %v40 = extractvalue { i128, i1 } %v39, 1
  %v41 = xor i1 %v40, true
  %v42 = extractvalue { i128, i1 } %v39, 0
  br i1 %v41, label %loop32, label %end27

else29:                                           ; preds = %then25
  %v43 = bitcast <4 x i1> %v22 to i4
  %v44 = zext i4 %v43 to i32
  call void @atomic_add.f32.0ptr.0i32.0i1.4i32.4float(ptr %v23, i32 %v44, i1 false, <4 x i32> <i32 0, i32 1, i32 2, i32 3>, <4 x float> %v21)
  br label %end27

end27:                                            ; preds = %loop16, %else29, %loop32
  %v45 = add nuw i64 %v18, 4
  %v46 = icmp ult i64 %v45, %v11
  br i1 %v46, label %loop16, label %end15

end15:                                            ; preds = %entry, %end27
  ret void
}

; Function Attrs: noinline nounwind
define internal i1 @window.reach.f32.4194368.8.0ptr.0ptr.0i64.0i64.0i64.0i1(ptr %p0, ptr %p1, i64 %p2, i64 %p3, i64 %p4, i1 %p5) #0 {
entry:
  %v1 = sub i64 %p2, 256
  %v2 = and i64 %v1, -256
  %v3 = add i64 %p3, 512
  %v4 = and i64 %v3, -256
  br i1 %p5, label %then5, label %else6

then5:                                            ; preds = %entry
  %v8 = getelementptr i64, ptr %p0, i64 6
  %v9 = load i64, ptr %v8, align 8
  %v10 = getelementptr i64, ptr %p0, i64 7
  %v11 = load i64, ptr %v10, align 8
  %v12 = getelementptr i64, ptr %p0, i64 0
  store i64 %v9, ptr %v12, align 8
  %v13 = getelementptr i64, ptr %p0, i64 1
  store i64 %v11, ptr %v13, align 8
  %v14 = getelementptr i64, ptr %p0, i64 2
  store ptr %p1, ptr %v14, align 8
  br label %end7

else6:                                            ; preds = %entry
  %v15 = getelementptr i64, ptr %p0, i64 0
  %v16 = load i64, ptr %v15, align 8
  %v17 = getelementptr i64, ptr %p0, i64 1
  %v18 = load i64, ptr %v17, align 8
  %v19 = getelementptr i64, ptr %p0, i64 4
  %v20 = load i64, ptr %v19, align 8
  %v21 = add i64 %v16, %v18
  %v22 = icmp sge i64 %v2, %v20
  %v23 = sub i64 %v4, %v20
  %v24 = icmp sle i64 %v23, 1048576
  %v25 = and i1 %v22, %v24
  %v26 = icmp ne i64 %v18, 0
  %v27 = select i1 %v26, i1 %v25, i1 false
  %v28 = select i1 %v27, i64 %v16, i64 %v2
  %v29 = select i1 %v27, i64 %v21, i64 %v2
  %v30 = call i64 @llvm.smin.i64(i64 %v2, i64 %v28)
  %v31 = call i64 @llvm.smax.i64(i64 %v4, i64 %v29)
  %v32 = sub i64 %v31, %v30
  %v33 = getelementptr i64, ptr %p0, i64 5
  %v34 = load i64, ptr %v33, align 8
  %v35 = mul i64 %p4, 32
  %v36 = add i64 %v34, %v35
  %v37 = sub i64 %v29, %v28
  %v38 = sub i64 %v32, %v37
  %v39 = sub i64 %v36, %v38
  %v40 = icmp sge i64 %v39, 0
  %v41 = icmp sle i64 %v32, 1048576
  %v42 = and i1 %v40, %v41
  br i1 %v42, label %then43, label %else44

then43:                                           ; preds = %else6
  br i1 %v27, label %end48, label %else47

else47:                                           ; preds = %then43
  call void @window.flush.f32.0ptr(ptr %p0)
  %v49 = sub i64 1048576, %v32
  %v50 = lshr i64 %v49, 1
  %v51 = sub i64 %v30, %v50
  %v52 = getelementptr i8, ptr %p0, i64 64
  %v53 = sub i64 0, %v51
  %v54 = getelementptr float, ptr %v52, i64 %v53
  %v55 = getelementptr i64, ptr %p0, i64 4
  store i64 %v51, ptr %v55, align 8
  %v56 = getelementptr i64, ptr %p0, i64 2
  store ptr %v54, ptr %v56, align 8
  %v57 = getelementptr i64, ptr %p0, i64 3
  store ptr %p1, ptr %v57, align 8
  br label %end48

end48:                                            ; preds = %then43, %else47
  %v58 = sub i64 %v28, %v30
  %v59 = getelementptr i64, ptr %p0, i64 2
  %v60 = load ptr, ptr %v59, align 8
  %v61 = getelementptr float, ptr %v60, i64 %v30
  %v62 = icmp ult i64 0, %v58
  br i1 %v62, label %loop66, label %end65

loop66:                                           ; preds = %end48, %loop66
  %v68 = phi i64 [ %v70, %loop66 ], [ 0, %end48 ]
  %v69 = getelementptr float, ptr %v61, i64 %v68
  store <8 x float> zeroinitializer, ptr %v69, align 1
  %v70 = add nuw i64 %v68, 8
  %v71 = icmp ult i64 %v70, %v58
  br i1 %v71, label %loop66, label %end65

end65:                                            ; preds = %end48, %loop66
  %v72 = sub i64 %v31, %v29
  %v73 = getelementptr i64, ptr %p0, i64 2
  %v74 = load ptr, ptr %v73, align 8
  %v75 = getelementptr float, ptr %v74, i64 %v29
  %v76 = icmp ult i64 0, %v72
  br i1 %v76, label %loop80, label %end79

loop80:                                           ; preds = %end65, %loop80
  %v82 = phi i64 [ %v84, %loop80 ], [ 0, %end65 ]
  %v83 = getelementptr float, ptr %v75, i64 %v82
  store <8 x float> zeroinitializer, ptr %v83, align 1
  %v84 = add nuw i64 %v82, 8
  %v85 = icmp ult i64 %v84, %v72
  br i1 %v85, label %loop80, label %end79

end79:                                            ; preds = %end65, %loop80
  %v86 = getelementptr i64, ptr %p0, i64 0
  store i64 %v30, ptr %v86, align 8
  %v87 = getelementptr i64, ptr %p0, i64 1
  store i64 %v32, ptr %v87, align 8
  %v88 = getelementptr i64, ptr %p0, i64 5
  store i64 %v39, ptr %v88, align 8
  br label %end7

else44:                                           ; preds = %else6
  %v89 = getelementptr i64, ptr %p0, i64 5
  store i64 %v36, ptr %v89, align 8
  br label %end7

end7:                                             ; preds = %end79, %else44, %then5
  %v90 = phi i1 [ true, %then5 ], [ %v42, %else44 ], [ %v42, %end79 ]
  ret i1 %v90
}

; Function Attrs: noinline nounwind
define internal void @atomic_add.f32.0ptr.0i32.0i1.8i64.8float(ptr %p0, i32 %p1, i1 %p2, <8 x i64> %p3, <8 x float> %p4) #0 {
entry:
  %slot4 = alloca <8 x i64>, align 64
  %slot5 = alloca <8 x float>, align 32
  %slot24 = alloca <8 x i64>, align 64
  %slot25 = alloca <8 x float>, align 32
  br i1 %p2, label %then1, label %else2

then1:                                            ; preds = %entry
  store volatile <8 x i64> %p3, ptr %slot4, align 1
  store volatile <8 x float> %p4, ptr %slot5, align 1
  %v6 = icmp ne i32 %p1, 0
  br i1 %v6, label %loop10, label %end3

loop10:                                           ; preds = %then1, %loop10
  %v12 = phi i32 [ %v22, %loop10 ], [ %p1, %then1 ]
  %v13 = call i32 @llvm.cttz.i32(i32 %v12, i1 true)
  %v14 = getelementptr i64, ptr %slot4, i32 %v13
  %v15 = load i64, ptr %v14, align 1
  %v16 = getelementptr float, ptr %slot5, i32 %v13
  %v17 = load float, ptr %v16, align 1
  %v18 = getelementptr float, ptr %p0, i64 %v15
  %v19 = load float, ptr %v18, align 4
  %v20 = fadd float %v19, %v17
  store float %v20, ptr %v18, align 4
  %v21 = sub i32 %v12, 1
  %v22 = and i32 %v12, %v21
  %v23 = icmp ne i32 %v22, 0
  br i1 %v23, label %loop10, label %end3

else2:                                            ; preds = %entry
  store volatile <8 x i64> %p3, ptr %slot24, align 1
  store volatile <8 x float> %p4, ptr %slot25, align 1
  %v26 = icmp ne i32 %p1, 0
  br i1 %v26, label %loop30, label %end3

loop30:                                           ; preds = %else2, %loop30
  %v32 = phi i32 [ %v41, %loop30 ], [ %p1, %else2 ]
  %v33 = call i32 @llvm.cttz.i32(i32 %v32, i1 true)
  %v34 = getelementptr i64, ptr %slot24, i32 %v33
  %v35 = load i64, ptr %v34, align 1
  %v36 = getelementptr float, ptr %slot25, i32 %v33
  %v37 = load float, ptr %v36, align 1
  %v38 = getelementptr float, ptr %p0, i64 %v35
  %v39 = atomicrmw fadd ptr %v38, float %v37 monotonic, align 4
  %v40 = sub i32 %v32, 1
  %v41 = and i32 %v32, %v40
  %v42 = icmp ne i32 %v41, 0
  br i1 %v42, label %loop30, label %end3

end3:                                             ; preds = %loop30, %else2, %loop10, %then1
  ret void
}

; Function Attrs: noinline nounwind
define internal void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i64.8float(ptr %p0, ptr %p1, i32 %p2, i1 %p3, <8 x i64> %p4, <8 x float> %p5) #0 {
entry:
  %slot54 = alloca <8 x i64>, align 64
  %slot55 = alloca <8 x float>, align 32
  %v1 = getelementptr i64, ptr %p0, i64 1
  %v2 = load i64, ptr %v1, align 8
  %v3 = call i64 @llvm.usub.sat.i64(i64 %v2, i64 0)
  %v4 = getelementptr i64, ptr %p0, i64 0
  %v5 = load i64, ptr %v4, align 8
  %v6 = insertelement <8 x i64> poison, i64 %v5, i32 0
  %v7 = shufflevector <8 x i64> %v6, <8 x i64> poison, <8 x i32> zeroinitializer
  %v8 = insertelement <8 x i64> poison, i64 %v3, i32 0
  %v9 = shufflevector <8 x i64> %v8, <8 x i64> poison, <8 x i32> zeroinitializer
  %v10 = sub <8 x i64> %p4, %v7
  %v11 = icmp ult <8 x i64> %v10, %v9
  %v12 = bitcast <8 x i1> %v11 to i8
  %v13 = zext i8 %v12 to i32
  %v14 = and i32 %v13, %p2
  %v15 = icmp eq i32 %v14, %p2
  br i1 %v15, label %then49, label %else17, !prof !0

else17:                                           ; preds = %entry
  %v19 = trunc i32 %p2 to i8
  %v20 = bitcast i8 %v19 to <8 x i1>
  %v21 = select <8 x i1> %v20, <8 x i64> %p4, <8 x i64> splat (i64 9223372036854775807)
  %v22 = shufflevector <8 x i64> %v21, <8 x i64> %v21, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v23 = shufflevector <8 x i64> %v21, <8 x i64> %v21, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v24 = call <4 x i64> @llvm.smin.v4i64(<4 x i64> %v22, <4 x i64> %v23)
  %v25 = shufflevector <4 x i64> %v24, <4 x i64> %v24, <2 x i32> <i32 0, i32 1>
  %v26 = shufflevector <4 x i64> %v24, <4 x i64> %v24, <2 x i32> <i32 2, i32 3>
  %v27 = call <2 x i64> @llvm.smin.v2i64(<2 x i64> %v25, <2 x i64> %v26)
  %v28 = shufflevector <2 x i64> %v27, <2 x i64> %v27, <1 x i32> zeroinitializer
  %v29 = shufflevector <2 x i64> %v27, <2 x i64> %v27, <1 x i32> <i32 1>
  %v30 = call <1 x i64> @llvm.smin.v1i64(<1 x i64> %v28, <1 x i64> %v29)
  %v31 = extractelement <1 x i64> %v30, i32 0
  %v32 = select <8 x i1> %v20, <8 x i64> %p4, <8 x i64> splat (i64 -9223372036854775808)
  %v33 = shufflevector <8 x i64> %v32, <8 x i64> %v32, <4 x i32> <i32 0, i32 1, i32 2, i32 3>
  %v34 = shufflevector <8 x i64> %v32, <8 x i64> %v32, <4 x i32> <i32 4, i32 5, i32 6, i32 7>
  %v35 = call <4 x i64> @llvm.smax.v4i64(<4 x i64> %v33, <4 x i64> %v34)
  %v36 = shufflevector <4 x i64> %v35, <4 x i64> %v35, <2 x i32> <i32 0, i32 1>
  %v37 = shufflevector <4 x i64> %v35, <4 x i64> %v35, <2 x i32> <i32 2, i32 3>
  %v38 = call <2 x i64> @llvm.smax.v2i64(<2 x i64> %v36, <2 x i64> %v37)
  %v39 = shufflevector <2 x i64> %v38, <2 x i64> %v38, <1 x i32> zeroinitializer
  %v40 = shufflevector <2 x i64> %v38, <2 x i64> %v38, <1 x i32> <i32 1>
  %v41 = call <1 x i64> @llvm.smax.v1i64(<1 x i64> %v39, <1 x i64> %v40)
  %v42 = extractelement <1 x i64> %v41, i32 0
  %v43 = call i32 @llvm.ctpop.i32(i32 %p2)
  %v44 = zext i32 %v43 to i64
  %v45 = mul i64 %v44, 1
  %v46 = add i64 %v42, 1
  %v47 = call i1 @window.reach.f32.4194368.8.0ptr.0ptr.0i64.0i64.0i64.0i1(ptr %p0, ptr %p1, i64 %v31, i64 %v46, i64 %v45, i1 %p3)
  br i1 %v47, label %then49, label %else50

then49:                                           ; preds = %entry, %else17
  %v52 = getelementptr i64, ptr %p0, i64 2
  %v53 = load ptr, ptr %v52, align 8
  store volatile <8 x i64> %p4, ptr %slot54, align 1
  store volatile <8 x float> %p5, ptr %slot55, align 1
  switch i32 %p2, label %loop128 [
    i32 255, label %then57
    i32 0, label %end51
  ]

then57:                                           ; preds = %then49
  %v60 = getelementptr i64, ptr %slot54, i32 0
  %v61 = load i64, ptr %v60, align 1
  %v62 = getelementptr i64, ptr %slot54, i32 1
  %v63 = load i64, ptr %v62, align 1
  %v64 = getelementptr i64, ptr %slot54, i32 2
  %v65 = load i64, ptr %v64, align 1
  %v66 = getelementptr i64, ptr %slot54, i32 3
  %v67 = load i64, ptr %v66, align 1
  %v68 = getelementptr i64, ptr %slot54, i32 4
  %v69 = load i64, ptr %v68, align 1
  %v70 = getelementptr i64, ptr %slot54, i32 5
  %v71 = load i64, ptr %v70, align 1
  %v72 = getelementptr i64, ptr %slot54, i32 6
  %v73 = load i64, ptr %v72, align 1
  %v74 = getelementptr i64, ptr %slot54, i32 7
  %v75 = load i64, ptr %v74, align 1
  %v76 = getelementptr float, ptr %v53, i64 0
  %v77 = getelementptr float, ptr %slot55, i32 0
  %v78 = load float, ptr %v77, align 1
  %v79 = getelementptr float, ptr %v76, i64 %v61
  %v80 = load float, ptr %v79, align 1
  %v81 = fadd float %v80, %v78
  store float %v81, ptr %v79, align 1
  %v82 = getelementptr float, ptr %v53, i64 0
  %v83 = getelementptr float, ptr %slot55, i32 1
  %v84 = load float, ptr %v83, align 1
  %v85 = getelementptr float, ptr %v82, i64 %v63
  %v86 = load float, ptr %v85, align 1
  %v87 = fadd float %v86, %v84
  store float %v87, ptr %v85, align 1
  %v88 = getelementptr float, ptr %v53, i64 0
  %v89 = getelementptr float, ptr %slot55, i32 2
  %v90 = load float, ptr %v89, align 1
  %v91 = getelementptr float, ptr %v88, i64 %v65
  %v92 = load float, ptr %v91, align 1
  %v93 = fadd float %v92, %v90
  store float %v93, ptr %v91, align 1
  %v94 = getelementptr float, ptr %v53, i64 0
  %v95 = getelementptr float, ptr %slot55, i32 3
  %v96 = load float, ptr %v95, align 1
  %v97 = getelementptr float, ptr %v94, i64 %v67
  %v98 = load float, ptr %v97, align 1
  %v99 = fadd float %v98, %v96
  store float %v99, ptr %v97, align 1
  %v100 = getelementptr float, ptr %v53, i64 0
  %v101 = getelementptr float, ptr %slot55, i32 4
  %v102 = load float, ptr %v101, align 1
  %v103 = getelementptr float, ptr %v100, i64 %v69
  %v104 = load float, ptr %v103, align 1
  %v105 = fadd float %v104, %v102
  store float %v105, ptr %v103, align 1
  %v106 = getelementptr float, ptr %v53, i64 0
  %v107 = getelementptr float, ptr %slot55, i32 5
  %v108 = load float, ptr %v107, align 1
  %v109 = getelementptr float, ptr %v106, i64 %v71
  %v110 = load float, ptr %v109, align 1
  %v111 = fadd float %v110, %v108
  store float %v111, ptr %v109, align 1
  %v112 = getelementptr float, ptr %v53, i64 0
  %v113 = getelementptr float, ptr %slot55, i32 6
  %v114 = load float, ptr %v113, align 1
  %v115 = getelementptr float, ptr %v112, i64 %v73
  %v116 = load float, ptr %v115, align 1
  %v117 = fadd float %v116, %v114
  store float %v117, ptr %v115, align 1
  %v118 = getelementptr float, ptr %v53, i64 0
  %v119 = getelementptr float, ptr %slot55, i32 7
  %v120 = load float, ptr %v119, align 1
  %v121 = getelementptr float, ptr %v118, i64 %v75
  %v122 = load float, ptr %v121, align 1
  %v123 = fadd float %v122, %v120
  store float %v123, ptr %v121, align 1
  br label %end51

loop128:                                          ; preds = %then49, %loop128
  %v130 = phi i32 [ %v141, %loop128 ], [ %p2, %then49 ]
  %v131 = call i32 @llvm.cttz.i32(i32 %v130, i1 true)
  %v132 = getelementptr i64, ptr %slot54, i32 %v131
  %v133 = load i64, ptr %v132, align 1
  %v134 = getelementptr float, ptr %v53, i64 0
  %v135 = getelementptr float, ptr %slot55, i32 %v131
  %v136 = load float, ptr %v135, align 1
  %v137 = getelementptr float, ptr %v134, i64 %v133
  %v138 = load float, ptr %v137, align 1
  %v139 = fadd float %v138, %v136
  store float %v139, ptr %v137, align 1
  %v140 = sub i32 %v130, 1
  %v141 = and i32 %v130, %v140
  %v142 = icmp ne i32 %v141, 0
  br i1 %v142, label %loop128, label %end51

else50:                                           ; preds = %else17
  %v143 = add <8 x i64> %p4, zeroinitializer
  call void @atomic_add.f32.0ptr.0i32.0i1.8i64.8float(ptr %p1, i32 %p2, i1 false, <8 x i64> %v143, <8 x float> %p5)
  br label %end51

end51:                                            ; preds = %then57, %then49, %loop128, %else50
  ret void
}

; Function Attrs: noinline nounwind
define internal void @k0_lookup_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(72) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = sub i32 %last, %first
  %v4 = zext i32 %v3 to i64
  %v5 = mul i64 %v4, 4
  %v6 = getelementptr i8, ptr %workspace, i64 0
  %v7 = getelementptr i8, ptr %block, i64 64
  %v8 = load i32, ptr %v7, align 4, !invariant.load !1
  %v9 = sext i32 %v8 to i64
  %v10 = sub i64 %v9, 1
  %v11 = getelementptr i8, ptr %block, i64 40
  %v12 = load i64, ptr %v11, align 8, !invariant.load !1
  %v13 = mul i64 %v10, %v12
  %v14 = call i64 @llvm.smin.i64(i64 %v13, i64 0)
  %v15 = add i64 0, %v14
  %v16 = call i64 @llvm.abs.i64(i64 %v13, i1 false)
  %v17 = add i64 1, %v16
  %v18 = getelementptr i64, ptr %v6, i64 1
  store i64 0, ptr %v18, align 8
  %v19 = getelementptr i64, ptr %v6, i64 5
  store i64 0, ptr %v19, align 8
  %v20 = getelementptr i64, ptr %v6, i64 6
  store i64 %v15, ptr %v20, align 8
  %v21 = getelementptr i64, ptr %v6, i64 7
  store i64 %v17, ptr %v21, align 8
  %v22 = getelementptr i8, ptr %block, i64 32
  %v23 = load i64, ptr %v22, align 8, !invariant.load !1
  %v24 = inttoptr i64 %v23 to ptr
  %v25 = getelementptr i8, ptr %workspace, i64 4194368
  %v26 = getelementptr i8, ptr %block, i64 64
  %v27 = load i32, ptr %v26, align 4, !invariant.load !1
  %v28 = sext i32 %v27 to i64
  %v29 = sub i64 %v28, 1
  %v30 = getelementptr i8, ptr %block, i64 40
  %v31 = load i64, ptr %v30, align 8, !invariant.load !1
  %v32 = mul i64 %v29, %v31
  %v33 = call i64 @llvm.smin.i64(i64 %v32, i64 0)
  %v34 = add i64 0, %v33
  %v35 = call i64 @llvm.abs.i64(i64 %v32, i1 false)
  %v36 = add i64 1, %v35
  %v37 = getelementptr i8, ptr %v25, i64 1024
  %v38 = call i64 @llvm.umin.i64(i64 %v5, i64 4096)
  %v39 = icmp ule i64 %v36, %v38
  %v40 = select i1 %v39, i64 %v36, i64 0
  %v41 = sub i64 0, %v34
  %v42 = getelementptr double, ptr %v37, i64 %v41
  %v43 = getelementptr i8, ptr %v37, i64 32768
  %v51 = icmp ult i64 0, %v40
  br i1 %v51, label %loop55, label %end54

loop55:                                           ; preds = %entry, %loop55
  %v57 = phi i64 [ %v59, %loop55 ], [ 0, %entry ]
  %v58 = getelementptr double, ptr %v37, i64 %v57
  store <8 x double> splat (double -0.000000e+00), ptr %v58, align 1
  %v59 = add nuw i64 %v57, 8
  %v60 = icmp ult i64 %v59, %v40
  br i1 %v60, label %loop55, label %end54

end54:                                            ; preds = %entry, %loop55
  %v61 = sub i32 1, 1
  %v62 = add i32 %first, %v61
  %v63 = udiv i32 %v62, 1
  %v64 = sub i32 1, 1
  %v65 = add i32 %last, %v64
  %v66 = udiv i32 %v65, 1
  %v67 = icmp ult i32 %v63, %v66
  br i1 %v67, label %then68, label %end70

then68:                                           ; preds = %end54
  %v73 = sub i32 %v66, %v63
  br label %loop74

loop74:                                           ; preds = %end87, %then68
  %slot44.0 = phi i32 [ 0, %then68 ], [ %slot44.1, %end87 ]
  %v76 = phi i32 [ 0, %then68 ], [ %v219, %end87 ]
  %v77 = phi i32 [ %v63, %then68 ], [ 0, %end87 ]
  %v78 = phi i32 [ %v73, %then68 ], [ %v217, %end87 ]
  %v79 = getelementptr i8, ptr %block, i64 56
  %v80 = load i32, ptr %v79, align 4, !invariant.load !1
  %v81 = sub i32 %v80, %v77
  %v82 = call i32 @llvm.umin.i32(i32 %v81, i32 %v78)
  %v83 = add i32 %v77, %v82
  %v84 = icmp ult i32 %v77, %v83
  br i1 %v84, label %loop88, label %end87

loop88:                                           ; preds = %loop74, %end176
  %slot44.2 = phi i32 [ %slot44.3, %end176 ], [ %slot44.0, %loop74 ]
  %v90 = phi i32 [ %v215, %end176 ], [ %v77, %loop74 ]
  %v91 = sub i32 %v83, %v90
  %v92 = insertelement <8 x i32> poison, i32 %v91, i32 0
  %v93 = shufflevector <8 x i32> %v92, <8 x i32> poison, <8 x i32> zeroinitializer
  %v94 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v93
  %v95 = getelementptr i8, ptr %block, i64 52
  %v96 = load i32, ptr %v95, align 4, !invariant.load !1
  %v97 = add i32 %v96, %v90
  %v98 = getelementptr i8, ptr %block, i64 8
  %v99 = load i64, ptr %v98, align 8, !invariant.load !1
  %v100 = inttoptr i64 %v99 to ptr
  %v101 = getelementptr i8, ptr %block, i64 24
  %v102 = load i64, ptr %v101, align 8, !invariant.load !1
  %v103 = inttoptr i64 %v102 to ptr
  %v104 = getelementptr i8, ptr %block, i64 32
  %v105 = load i64, ptr %v104, align 8, !invariant.load !1
  %v106 = inttoptr i64 %v105 to ptr
  %v107 = sext i32 %v97 to i64
  %v108 = insertelement <8 x i64> poison, i64 %v107, i32 0
  %v109 = shufflevector <8 x i64> %v108, <8 x i64> poison, <8 x i32> zeroinitializer
  %v110 = add <8 x i64> %v109, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v111 = getelementptr i8, ptr %block, i64 16
  %v112 = load i64, ptr %v111, align 8, !invariant.load !1
  %v113 = insertelement <8 x i64> poison, i64 %v112, i32 0
  %v114 = shufflevector <8 x i64> %v113, <8 x i64> poison, <8 x i32> zeroinitializer
  %v115 = mul <8 x i64> %v110, %v114
  %v116 = extractelement <8 x i64> %v115, i32 0
  %v117 = insertelement <8 x i64> poison, i64 %v116, i32 0
  %v118 = shufflevector <8 x i64> %v117, <8 x i64> poison, <8 x i32> zeroinitializer
  %v119 = add <8 x i64> %v118, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v120 = icmp eq <8 x i64> %v115, %v119
  %v121 = and <8 x i1> %v94, %v120
  %v122 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v121)
  br i1 %v122, label %then123, label %else124, !prof !0

then123:                                          ; preds = %loop88
  %v126 = extractelement <8 x i64> %v115, i32 0
  %v127 = getelementptr i32, ptr %v100, i64 %v126
  %v128 = load <8 x i32>, ptr %v127, align 4, !invariant.load !1
  br label %end125

else124:                                          ; preds = %loop88
  %v129 = getelementptr i32, ptr %v100, <8 x i64> %v115
  %v130 = call <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr> align 4 %v129, <8 x i1> %v94, <8 x i32> zeroinitializer)
  br label %end125

end125:                                           ; preds = %else124, %then123
  %v131 = phi <8 x i32> [ %v128, %then123 ], [ %v130, %else124 ]
  %v132 = icmp slt <8 x i32> %v131, zeroinitializer
  %v133 = getelementptr i8, ptr %block, i64 64
  %v134 = load i32, ptr %v133, align 4, !invariant.load !1
  %v135 = insertelement <8 x i32> poison, i32 %v134, i32 0
  %v136 = shufflevector <8 x i32> %v135, <8 x i32> poison, <8 x i32> zeroinitializer
  %v137 = add <8 x i32> %v131, %v136
  %v138 = select <8 x i1> %v132, <8 x i32> %v137, <8 x i32> %v131
  %v139 = getelementptr i8, ptr %block, i64 64
  %v140 = load i32, ptr %v139, align 4, !invariant.load !1
  %v141 = insertelement <8 x i32> poison, i32 %v140, i32 0
  %v142 = shufflevector <8 x i32> %v141, <8 x i32> poison, <8 x i32> zeroinitializer
  %v143 = icmp ult <8 x i32> %v138, %v142
  %v144 = insertelement <8 x i32> poison, i32 %v140, i32 0
  %v145 = shufflevector <8 x i32> %v144, <8 x i32> poison, <8 x i32> zeroinitializer
  %v146 = icmp ule <8 x i32> %v145, %v138
  %v147 = and <8 x i1> %v94, %v146
  %v148 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v147)
  br i1 %v148, label %then149, label %end151, !prof !2

then149:                                          ; preds = %end125
  %v152 = bitcast <8 x i1> %v147 to i8
  %v153 = zext i8 %v152 to i32
  %v154 = call i32 @llvm.cttz.i32(i32 %v153, i1 true)
  %v155 = extractelement <8 x i32> %v131, i32 %v154
  %v156 = zext i32 %v155 to i64
  %v157 = getelementptr i8, ptr %block, i64 64
  %v158 = load i32, ptr %v157, align 4, !invariant.load !1
  %v162 = zext i32 %v158 to i64
  %v163 = getelementptr i8, ptr %block, i64 0
  %v164 = load i64, ptr %v163, align 8, !invariant.load !1
  %v165 = getelementptr i8, ptr %block, i64 48
  %v166 = load i32, ptr %v165, align 4, !invariant.load !1
  %v167 = inttoptr i64 %v164 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v167, i32 %v166, i32 1, i64 %v156, i64 %v162)
  br label %end151

end151:                                           ; preds = %end125, %then149
  %v169 = getelementptr float, ptr %v103, i64 0
  %v170 = load float, ptr %v169, align 4, !invariant.load !1
  %v171 = getelementptr i8, ptr %block, i64 68
  %v172 = load i32, ptr %v171, align 4, !invariant.load !1
  %v173 = icmp ne i32 %v172, 0
  br i1 %v173, label %then174, label %end176

then174:                                          ; preds = %end151
  %v177 = and <8 x i1> %v94, %v143
  %v178 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v177)
  br i1 %v178, label %then179, label %end176

then179:                                          ; preds = %then174
  %v182 = sext <8 x i32> %v138 to <8 x i64>
  %v183 = getelementptr i8, ptr %block, i64 40
  %v184 = load i64, ptr %v183, align 8, !invariant.load !1
  %v185 = insertelement <8 x i64> poison, i64 %v184, i32 0
  %v186 = shufflevector <8 x i64> %v185, <8 x i64> poison, <8 x i32> zeroinitializer
  %v187 = mul <8 x i64> %v182, %v186
  br i1 %v39, label %then188, label %else189

then188:                                          ; preds = %then179
  %v191 = insertelement <8 x float> poison, float %v170, i32 0
  %v192 = shufflevector <8 x float> %v191, <8 x float> poison, <8 x i32> zeroinitializer
  %v193 = trunc <8 x i64> %v187 to <8 x i32>
  %v194 = bitcast <8 x i1> %v177 to i8
  %v195 = zext i8 %v194 to i32
  %v196 = fpext <8 x float> %v192 to <8 x double>
  %v198 = getelementptr i8, ptr %v43, i32 %slot44.2
  %v199 = getelementptr i8, ptr %v198, i64 0
  %v200 = getelementptr i8, ptr %v43, i32 %slot44.2
  %v201 = getelementptr i8, ptr %v200, i64 32
  %v202 = getelementptr i8, ptr %v43, i32 %slot44.2
  %v203 = getelementptr i8, ptr %v202, i64 96
  store <8 x i32> %v193, ptr %v199, align 1
  store <8 x double> %v196, ptr %v201, align 1
  store i32 %v195, ptr %v203, align 1
  %v204 = add i32 %slot44.2, 128
  %v205 = icmp ugt i32 %v204, 8064
  br i1 %v205, label %then206, label %end176, !prof !2

then206:                                          ; preds = %then188
  call void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %v42, ptr %v43, i32 %v204)
  br label %end176

else189:                                          ; preds = %then179
  %v210 = insertelement <8 x float> poison, float %v170, i32 0
  %v211 = shufflevector <8 x float> %v210, <8 x float> poison, <8 x i32> zeroinitializer
  %v212 = bitcast <8 x i1> %v177 to i8
  %v213 = zext i8 %v212 to i32
  call void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i64.8float(ptr %v6, ptr %v106, i32 %v213, i1 %alone, <8 x i64> %v187, <8 x float> %v211)
  br label %end176

end176:                                           ; preds = %end151, %then206, %then188, %else189, %then174
  %slot44.3 = phi i32 [ %slot44.2, %then174 ], [ %v204, %then188 ], [ %slot44.2, %else189 ], [ 0, %then206 ], [ %slot44.2, %end151 ]
  %v215 = add nuw i32 %v90, 8
  %v216 = icmp ult i32 %v215, %v83
  br i1 %v216, label %loop88, label %end87

end87:                                            ; preds = %loop74, %end176
  %slot44.1 = phi i32 [ %slot44.3, %end176 ], [ %slot44.0, %loop74 ]
  %v217 = sub i32 %v78, %v82
  %v218 = icmp ne i32 %v217, 0
  %v219 = add i32 %v76, 1
  br i1 %v218, label %loop74, label %end70

end70:                                            ; preds = %end54, %end87
  %slot44.7 = phi i32 [ %slot44.1, %end87 ], [ 0, %end54 ]
  call void @drain.add.f64.8i32.8double.0ptr.0ptr.0i32(ptr %v42, ptr %v43, i32 %slot44.7)
  %v221 = icmp ult i64 0, %v40
  br i1 %v221, label %loop225, label %end224

loop225:                                          ; preds = %end70, %end236
  %v227 = phi i64 [ %v258, %end236 ], [ 0, %end70 ]
  %v228 = add i64 %v34, %v227
  %v229 = getelementptr double, ptr %v42, i64 %v228
  %v230 = load <8 x double>, ptr %v229, align 1
  %v231 = fcmp une <8 x double> %v230, zeroinitializer
  %v232 = fptrunc <8 x double> %v230 to <8 x float>
  %v233 = call i1 @llvm.vector.reduce.or.v8i1(<8 x i1> %v231)
  br i1 %v233, label %then234, label %end236

then234:                                          ; preds = %loop225
  %v237 = getelementptr i64, ptr %v6, i64 1
  %v238 = load i64, ptr %v237, align 8
  %v239 = call i64 @llvm.usub.sat.i64(i64 %v238, i64 7)
  %v240 = getelementptr i64, ptr %v6, i64 0
  %v241 = load i64, ptr %v240, align 8
  %v242 = sub i64 %v228, %v241
  %v243 = icmp ult i64 %v242, %v239
  br i1 %v243, label %then244, label %else245, !prof !0

then244:                                          ; preds = %then234
  %v247 = getelementptr i64, ptr %v6, i64 2
  %v248 = load ptr, ptr %v247, align 8
  %v249 = getelementptr float, ptr %v248, i64 %v228
  %v250 = load <8 x float>, ptr %v249, align 1
  %v251 = fadd <8 x float> %v250, %v232
  %v252 = select <8 x i1> %v231, <8 x float> %v251, <8 x float> %v250
  store volatile <8 x float> %v252, ptr %v249, align 1
  br label %end236

else245:                                          ; preds = %then234
  %v253 = insertelement <8 x i64> poison, i64 %v228, i32 0
  %v254 = shufflevector <8 x i64> %v253, <8 x i64> poison, <8 x i32> zeroinitializer
  %v255 = add <8 x i64> %v254, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v256 = bitcast <8 x i1> %v231 to i8
  %v257 = zext i8 %v256 to i32
  call void @window.add.f32.4194368.0ptr.0ptr.0i32.0i1.8i64.8float(ptr %v6, ptr %v24, i32 %v257, i1 %alone, <8 x i64> %v255, <8 x float> %v232)
  br label %end236

end236:                                           ; preds = %loop225, %then244, %else245
  %v258 = add nuw i64 %v227, 8
  %v259 = icmp ult i64 %v258, %v40
  br i1 %v259, label %loop225, label %end224

end224:                                           ; preds = %end70, %end236
  br i1 %alone, label %end262, label %else261

else261:                                          ; preds = %end224
  call void @window.flush.f32.0ptr(ptr %v6)
  br label %end262

end262:                                           ; preds = %end224, %else261
  ret void
}

; Function Attrs: cold noinline nounwind memory(inaccessiblemem: readwrite)
define internal preserve_allcc i32 @stops(ptr %poll) #1 {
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

; Function Attrs: nounwind
define hidden void @k0_lookup_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  br i1 %v17, label %then18, label %end20, !prof !0

then18:                                           ; preds = %loop9
  call void @k0_lookup_adjoint.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.abs.i64(i64, i1 immarg) #3

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.ctpop.i32(i32) #4

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x i32> @llvm.masked.gather.v8i32.v8p0(<8 x ptr>, <8 x i1>, <8 x i32>) #5

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <1 x i64> @llvm.smax.v1i64(<1 x i64>, <1 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x i64> @llvm.smax.v2i64(<2 x i64>, <2 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i64> @llvm.smax.v4i64(<4 x i64>, <4 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smax.i64(i64, i64) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.smin.i64(i64, i64) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <1 x i64> @llvm.smin.v1i64(<1 x i64>, <1 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <2 x i64> @llvm.smin.v2i64(<2 x i64>, <2 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i64> @llvm.smin.v4i64(<4 x i64>, <4 x i64>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.umin.i64(i64, i64) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i64 @llvm.usub.sat.i64(i64, i64) #4

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.and.v8i1(<8 x i1>) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v8i1(<8 x i1>) #3

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.or.v4i1(<4 x i1>) #3

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #6

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #7

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #6 = { nounwind }
attributes #7 = { nounwind memory(argmem: write) }

!0 = !{!"branch_weights", i32 1000, i32 1}
!1 = !{}
!2 = !{!"branch_weights", i32 1, i32 1000}
