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
define internal void @k0_scale.strided.task(ptr noalias readonly align 8 dereferenceable(64) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %end136
  %v9 = phi i32 [ %v144, %end136 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 44
  %v11 = load i32, ptr %v10, align 4, !invariant.load !0
  %v12 = add i32 %v11, %v9
  %v13 = getelementptr i8, ptr %block, i64 8
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = icmp slt i32 %v12, 0
  %v20 = getelementptr i8, ptr %block, i64 52
  %v21 = load i32, ptr %v20, align 4, !invariant.load !0
  %v22 = add i32 %v12, %v21
  %v23 = select i1 %v19, i32 %v22, i32 %v12
  %v24 = getelementptr i8, ptr %block, i64 52
  %v25 = load i32, ptr %v24, align 4, !invariant.load !0
  %v26 = icmp ult i32 %v23, %v25
  %v27 = xor i1 %v26, true
  br i1 %v27, label %then28, label %end30, !prof !1

then28:                                           ; preds = %loop7
  %v31 = zext i32 %v12 to i64
  %v32 = getelementptr i8, ptr %block, i64 52
  %v33 = load i32, ptr %v32, align 4, !invariant.load !0
  %v34 = zext i32 %v33 to i64
  %v35 = getelementptr i8, ptr %block, i64 0
  %v36 = load i64, ptr %v35, align 8, !invariant.load !0
  %v37 = getelementptr i8, ptr %block, i64 40
  %v38 = load i32, ptr %v37, align 4, !invariant.load !0
  %v39 = inttoptr i64 %v36 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v39, i32 %v38, i32 1, i64 %v31, i64 %v34)
  br label %end30

end30:                                            ; preds = %loop7, %then28
  %v40 = icmp slt i32 %v12, 0
  %v41 = getelementptr i8, ptr %block, i64 52
  %v42 = load i32, ptr %v41, align 4, !invariant.load !0
  %v43 = add i32 %v12, %v42
  %v44 = select i1 %v40, i32 %v43, i32 %v12
  %v45 = getelementptr i8, ptr %block, i64 52
  %v46 = load i32, ptr %v45, align 4, !invariant.load !0
  %v47 = icmp ult i32 %v44, %v46
  br i1 %v47, label %then48, label %end50

then48:                                           ; preds = %end30
  %v51 = sext i32 %v44 to i64
  %v52 = getelementptr i8, ptr %block, i64 16
  %v53 = load i64, ptr %v52, align 8, !invariant.load !0
  %v54 = mul i64 %v51, %v53
  %v55 = add i64 0, %v54
  %v56 = add i64 %v55, 0
  %v57 = getelementptr float, ptr %v15, i64 %v56
  %v58 = load float, ptr %v57, align 4, !invariant.load !0
  br label %end50

end50:                                            ; preds = %end30, %then48
  %v59 = phi float [ %v58, %then48 ], [ 0.000000e+00, %end30 ]
  %v60 = getelementptr i8, ptr %block, i64 56
  %v61 = load float, ptr %v60, align 4, !invariant.load !0
  %v62 = fmul float %v61, %v59
  %v63 = icmp slt i32 %v12, 0
  %v64 = getelementptr i8, ptr %block, i64 52
  %v65 = load i32, ptr %v64, align 4, !invariant.load !0
  %v66 = add i32 %v12, %v65
  %v67 = select i1 %v63, i32 %v66, i32 %v12
  %v68 = getelementptr i8, ptr %block, i64 52
  %v69 = load i32, ptr %v68, align 4, !invariant.load !0
  %v70 = icmp ult i32 %v67, %v69
  %v71 = xor i1 %v70, true
  br i1 %v71, label %then72, label %end74, !prof !1

then72:                                           ; preds = %end50
  %v75 = zext i32 %v12 to i64
  %v76 = getelementptr i8, ptr %block, i64 52
  %v77 = load i32, ptr %v76, align 4, !invariant.load !0
  %v78 = zext i32 %v77 to i64
  %v79 = getelementptr i8, ptr %block, i64 0
  %v80 = load i64, ptr %v79, align 8, !invariant.load !0
  %v81 = getelementptr i8, ptr %block, i64 40
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = inttoptr i64 %v80 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v83, i32 %v82, i32 2, i64 %v75, i64 %v78)
  br label %end74

end74:                                            ; preds = %end50, %then72
  %v84 = icmp slt i32 %v12, 0
  %v85 = getelementptr i8, ptr %block, i64 52
  %v86 = load i32, ptr %v85, align 4, !invariant.load !0
  %v87 = add i32 %v12, %v86
  %v88 = select i1 %v84, i32 %v87, i32 %v12
  %v89 = getelementptr i8, ptr %block, i64 52
  %v90 = load i32, ptr %v89, align 4, !invariant.load !0
  %v91 = icmp ult i32 %v88, %v90
  br i1 %v91, label %then92, label %end94

then92:                                           ; preds = %end74
  %v95 = sext i32 %v88 to i64
  %v96 = getelementptr i8, ptr %block, i64 16
  %v97 = load i64, ptr %v96, align 8, !invariant.load !0
  %v98 = mul i64 %v95, %v97
  %v99 = add i64 0, %v98
  %v100 = add i64 %v99, 0
  %v101 = getelementptr float, ptr %v15, i64 %v100
  %v102 = load float, ptr %v101, align 4, !invariant.load !0
  br label %end94

end94:                                            ; preds = %end74, %then92
  %v103 = phi float [ %v102, %then92 ], [ 0.000000e+00, %end74 ]
  %v104 = fmul float %v62, %v103
  %v105 = icmp slt i32 %v12, 0
  %v106 = getelementptr i8, ptr %block, i64 52
  %v107 = load i32, ptr %v106, align 4, !invariant.load !0
  %v108 = add i32 %v12, %v107
  %v109 = select i1 %v105, i32 %v108, i32 %v12
  %v110 = getelementptr i8, ptr %block, i64 52
  %v111 = load i32, ptr %v110, align 4, !invariant.load !0
  %v112 = icmp ult i32 %v109, %v111
  %v113 = xor i1 %v112, true
  br i1 %v113, label %then114, label %end116, !prof !1

then114:                                          ; preds = %end94
  %v117 = zext i32 %v12 to i64
  %v118 = getelementptr i8, ptr %block, i64 52
  %v119 = load i32, ptr %v118, align 4, !invariant.load !0
  %v120 = zext i32 %v119 to i64
  %v121 = getelementptr i8, ptr %block, i64 0
  %v122 = load i64, ptr %v121, align 8, !invariant.load !0
  %v123 = getelementptr i8, ptr %block, i64 40
  %v124 = load i32, ptr %v123, align 4, !invariant.load !0
  %v125 = inttoptr i64 %v122 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v125, i32 %v124, i32 3, i64 %v117, i64 %v120)
  br label %end116

end116:                                           ; preds = %end94, %then114
  %v126 = icmp slt i32 %v12, 0
  %v127 = getelementptr i8, ptr %block, i64 52
  %v128 = load i32, ptr %v127, align 4, !invariant.load !0
  %v129 = add i32 %v12, %v128
  %v130 = select i1 %v126, i32 %v129, i32 %v12
  %v131 = getelementptr i8, ptr %block, i64 52
  %v132 = load i32, ptr %v131, align 4, !invariant.load !0
  %v133 = icmp ult i32 %v130, %v132
  br i1 %v133, label %then134, label %end136

then134:                                          ; preds = %end116
  %v137 = sext i32 %v130 to i64
  %v138 = getelementptr i8, ptr %block, i64 32
  %v139 = load i64, ptr %v138, align 8, !invariant.load !0
  %v140 = mul i64 %v137, %v139
  %v141 = add i64 0, %v140
  %v142 = add i64 %v141, 0
  %v143 = getelementptr float, ptr %v18, i64 %v142
  store float %v104, ptr %v143, align 4
  br label %end136

end136:                                           ; preds = %end116, %then134
  %v144 = add nuw i32 %v9, 1
  %v145 = icmp ult i32 %v144, %last
  br i1 %v145, label %loop7, label %end6

end6:                                             ; preds = %entry, %end136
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
define hidden void @k0_scale.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_scale.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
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

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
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
define internal void @k0_scale_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(80) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
entry:
  %v3 = icmp ult i32 %first, %last
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %end207
  %v9 = phi i32 [ %v227, %end207 ], [ %first, %entry ]
  %v10 = getelementptr i8, ptr %block, i64 60
  %v11 = load i32, ptr %v10, align 4, !invariant.load !0
  %v12 = add i32 %v11, %v9
  %v13 = getelementptr i8, ptr %block, i64 8
  %v14 = load i64, ptr %v13, align 8, !invariant.load !0
  %v15 = inttoptr i64 %v14 to ptr
  %v16 = getelementptr i8, ptr %block, i64 24
  %v17 = load i64, ptr %v16, align 8, !invariant.load !0
  %v18 = inttoptr i64 %v17 to ptr
  %v19 = getelementptr i8, ptr %block, i64 40
  %v20 = load i64, ptr %v19, align 8, !invariant.load !0
  %v21 = inttoptr i64 %v20 to ptr
  %v22 = icmp slt i32 %v12, 0
  %v23 = getelementptr i8, ptr %block, i64 68
  %v24 = load i32, ptr %v23, align 4, !invariant.load !0
  %v25 = add i32 %v12, %v24
  %v26 = select i1 %v22, i32 %v25, i32 %v12
  %v27 = getelementptr i8, ptr %block, i64 68
  %v28 = load i32, ptr %v27, align 4, !invariant.load !0
  %v29 = icmp ult i32 %v26, %v28
  %v30 = xor i1 %v29, true
  br i1 %v30, label %then31, label %end33, !prof !1

then31:                                           ; preds = %loop7
  %v34 = zext i32 %v12 to i64
  %v35 = getelementptr i8, ptr %block, i64 68
  %v36 = load i32, ptr %v35, align 4, !invariant.load !0
  %v37 = zext i32 %v36 to i64
  %v38 = getelementptr i8, ptr %block, i64 0
  %v39 = load i64, ptr %v38, align 8, !invariant.load !0
  %v40 = getelementptr i8, ptr %block, i64 56
  %v41 = load i32, ptr %v40, align 4, !invariant.load !0
  %v42 = inttoptr i64 %v39 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v42, i32 %v41, i32 1, i64 %v34, i64 %v37)
  br label %end33

end33:                                            ; preds = %loop7, %then31
  %v43 = icmp slt i32 %v12, 0
  %v44 = getelementptr i8, ptr %block, i64 68
  %v45 = load i32, ptr %v44, align 4, !invariant.load !0
  %v46 = add i32 %v12, %v45
  %v47 = select i1 %v43, i32 %v46, i32 %v12
  %v48 = getelementptr i8, ptr %block, i64 68
  %v49 = load i32, ptr %v48, align 4, !invariant.load !0
  %v50 = icmp ult i32 %v47, %v49
  br i1 %v50, label %then51, label %end53

then51:                                           ; preds = %end33
  %v54 = sext i32 %v47 to i64
  %v55 = getelementptr i8, ptr %block, i64 16
  %v56 = load i64, ptr %v55, align 8, !invariant.load !0
  %v57 = mul i64 %v54, %v56
  %v58 = add i64 0, %v57
  %v59 = add i64 %v58, 0
  %v60 = getelementptr float, ptr %v15, i64 %v59
  %v61 = load float, ptr %v60, align 4, !invariant.load !0
  br label %end53

end53:                                            ; preds = %end33, %then51
  %v62 = phi float [ %v61, %then51 ], [ 0.000000e+00, %end33 ]
  %v63 = icmp slt i32 %v12, 0
  %v64 = getelementptr i8, ptr %block, i64 68
  %v65 = load i32, ptr %v64, align 4, !invariant.load !0
  %v66 = add i32 %v12, %v65
  %v67 = select i1 %v63, i32 %v66, i32 %v12
  %v68 = getelementptr i8, ptr %block, i64 68
  %v69 = load i32, ptr %v68, align 4, !invariant.load !0
  %v70 = icmp ult i32 %v67, %v69
  %v71 = xor i1 %v70, true
  br i1 %v71, label %then72, label %end74, !prof !1

then72:                                           ; preds = %end53
  %v75 = zext i32 %v12 to i64
  %v76 = getelementptr i8, ptr %block, i64 68
  %v77 = load i32, ptr %v76, align 4, !invariant.load !0
  %v78 = zext i32 %v77 to i64
  %v79 = getelementptr i8, ptr %block, i64 0
  %v80 = load i64, ptr %v79, align 8, !invariant.load !0
  %v81 = getelementptr i8, ptr %block, i64 56
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = inttoptr i64 %v80 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v83, i32 %v82, i32 2, i64 %v75, i64 %v78)
  br label %end74

end74:                                            ; preds = %end53, %then72
  %v84 = icmp slt i32 %v12, 0
  %v85 = getelementptr i8, ptr %block, i64 68
  %v86 = load i32, ptr %v85, align 4, !invariant.load !0
  %v87 = add i32 %v12, %v86
  %v88 = select i1 %v84, i32 %v87, i32 %v12
  %v89 = getelementptr i8, ptr %block, i64 68
  %v90 = load i32, ptr %v89, align 4, !invariant.load !0
  %v91 = icmp ult i32 %v88, %v90
  br i1 %v91, label %then92, label %end94

then92:                                           ; preds = %end74
  %v95 = sext i32 %v88 to i64
  %v96 = getelementptr i8, ptr %block, i64 16
  %v97 = load i64, ptr %v96, align 8, !invariant.load !0
  %v98 = mul i64 %v95, %v97
  %v99 = add i64 0, %v98
  %v100 = add i64 %v99, 0
  %v101 = getelementptr float, ptr %v15, i64 %v100
  %v102 = load float, ptr %v101, align 4, !invariant.load !0
  br label %end94

end94:                                            ; preds = %end74, %then92
  %v103 = phi float [ %v102, %then92 ], [ 0.000000e+00, %end74 ]
  %v104 = icmp slt i32 %v12, 0
  %v105 = getelementptr i8, ptr %block, i64 68
  %v106 = load i32, ptr %v105, align 4, !invariant.load !0
  %v107 = add i32 %v12, %v106
  %v108 = select i1 %v104, i32 %v107, i32 %v12
  %v109 = getelementptr i8, ptr %block, i64 68
  %v110 = load i32, ptr %v109, align 4, !invariant.load !0
  %v111 = icmp ult i32 %v108, %v110
  %v112 = xor i1 %v111, true
  br i1 %v112, label %then113, label %end115, !prof !1

then113:                                          ; preds = %end94
  %v116 = zext i32 %v12 to i64
  %v117 = getelementptr i8, ptr %block, i64 68
  %v118 = load i32, ptr %v117, align 4, !invariant.load !0
  %v119 = zext i32 %v118 to i64
  %v120 = getelementptr i8, ptr %block, i64 0
  %v121 = load i64, ptr %v120, align 8, !invariant.load !0
  %v122 = getelementptr i8, ptr %block, i64 56
  %v123 = load i32, ptr %v122, align 4, !invariant.load !0
  %v124 = inttoptr i64 %v121 to ptr
  call void @report.0ptr.0i32.0i32.0i64.0i64(ptr %v124, i32 %v123, i32 3, i64 %v116, i64 %v119)
  br label %end115

end115:                                           ; preds = %end94, %then113
  %v125 = icmp slt i32 %v12, 0
  %v126 = getelementptr i8, ptr %block, i64 68
  %v127 = load i32, ptr %v126, align 4, !invariant.load !0
  %v128 = add i32 %v12, %v127
  %v129 = select i1 %v125, i32 %v128, i32 %v12
  %v130 = getelementptr i8, ptr %block, i64 68
  %v131 = load i32, ptr %v130, align 4, !invariant.load !0
  %v132 = icmp ult i32 %v129, %v131
  br i1 %v132, label %then133, label %end135

then133:                                          ; preds = %end115
  %v136 = sext i32 %v129 to i64
  %v137 = getelementptr i8, ptr %block, i64 32
  %v138 = load i64, ptr %v137, align 8, !invariant.load !0
  %v139 = mul i64 %v136, %v138
  %v140 = add i64 0, %v139
  %v141 = add i64 %v140, 0
  %v142 = getelementptr float, ptr %v18, i64 %v141
  %v143 = load float, ptr %v142, align 4
  br label %end135

end135:                                           ; preds = %end115, %then133
  %v144 = phi float [ %v143, %then133 ], [ 0.000000e+00, %end115 ]
  %v145 = icmp slt i32 %v12, 0
  %v146 = getelementptr i8, ptr %block, i64 68
  %v147 = load i32, ptr %v146, align 4, !invariant.load !0
  %v148 = add i32 %v12, %v147
  %v149 = select i1 %v145, i32 %v148, i32 %v12
  %v150 = getelementptr i8, ptr %block, i64 68
  %v151 = load i32, ptr %v150, align 4, !invariant.load !0
  %v152 = icmp ult i32 %v149, %v151
  br i1 %v152, label %then153, label %end155

then153:                                          ; preds = %end135
  %v156 = sext i32 %v149 to i64
  %v157 = getelementptr i8, ptr %block, i64 32
  %v158 = load i64, ptr %v157, align 8, !invariant.load !0
  %v159 = mul i64 %v156, %v158
  %v160 = add i64 0, %v159
  %v161 = add i64 %v160, 0
  %v162 = getelementptr float, ptr %v18, i64 %v161
  store float 0.000000e+00, ptr %v162, align 4
  br label %end155

end155:                                           ; preds = %end135, %then153
  %v163 = getelementptr i8, ptr %block, i64 72
  %v164 = load float, ptr %v163, align 4, !invariant.load !0
  %v165 = fmul float %v164, %v62
  %v166 = fcmp oeq float %v144, 0.000000e+00
  %v167 = fmul float %v144, %v103
  %v168 = select i1 %v166, float 0.000000e+00, float %v167
  %v169 = fcmp oeq float %v144, 0.000000e+00
  %v170 = fmul float %v144, %v165
  %v171 = select i1 %v169, float 0.000000e+00, float %v170
  %v172 = getelementptr i8, ptr %block, i64 76
  %v173 = load i32, ptr %v172, align 4, !invariant.load !0
  %v174 = icmp ne i32 %v173, 0
  br i1 %v174, label %then175, label %end177

then175:                                          ; preds = %end155
  %v178 = icmp slt i32 %v12, 0
  %v179 = getelementptr i8, ptr %block, i64 68
  %v180 = load i32, ptr %v179, align 4, !invariant.load !0
  %v181 = add i32 %v12, %v180
  %v182 = select i1 %v178, i32 %v181, i32 %v12
  %v183 = getelementptr i8, ptr %block, i64 68
  %v184 = load i32, ptr %v183, align 4, !invariant.load !0
  %v185 = icmp ult i32 %v182, %v184
  br i1 %v185, label %then186, label %end177

then186:                                          ; preds = %then175
  %v189 = sext i32 %v182 to i64
  %v190 = getelementptr i8, ptr %block, i64 48
  %v191 = load i64, ptr %v190, align 8, !invariant.load !0
  %v192 = mul i64 %v189, %v191
  %v193 = add i64 0, %v192
  %v194 = add i64 %v193, 0
  %v195 = getelementptr float, ptr %v21, i64 %v194
  %v196 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v195, i1 %alone, float %v171)
  br label %end177

end177:                                           ; preds = %end155, %then186, %then175
  %v197 = fcmp oeq float %v168, 0.000000e+00
  %v198 = getelementptr i8, ptr %block, i64 72
  %v199 = load float, ptr %v198, align 4, !invariant.load !0
  %v200 = fmul float %v168, %v199
  %v201 = select i1 %v197, float 0.000000e+00, float %v200
  %v202 = getelementptr i8, ptr %block, i64 76
  %v203 = load i32, ptr %v202, align 4, !invariant.load !0
  %v204 = icmp ne i32 %v203, 0
  br i1 %v204, label %then205, label %end207

then205:                                          ; preds = %end177
  %v208 = icmp slt i32 %v12, 0
  %v209 = getelementptr i8, ptr %block, i64 68
  %v210 = load i32, ptr %v209, align 4, !invariant.load !0
  %v211 = add i32 %v12, %v210
  %v212 = select i1 %v208, i32 %v211, i32 %v12
  %v213 = getelementptr i8, ptr %block, i64 68
  %v214 = load i32, ptr %v213, align 4, !invariant.load !0
  %v215 = icmp ult i32 %v212, %v214
  br i1 %v215, label %then216, label %end207

then216:                                          ; preds = %then205
  %v219 = sext i32 %v212 to i64
  %v220 = getelementptr i8, ptr %block, i64 48
  %v221 = load i64, ptr %v220, align 8, !invariant.load !0
  %v222 = mul i64 %v219, %v221
  %v223 = add i64 0, %v222
  %v224 = add i64 %v223, 0
  %v225 = getelementptr float, ptr %v21, i64 %v224
  %v226 = call float @atomic_add.f32.0ptr.0i1.0float(ptr %v225, i1 %alone, float %v201)
  br label %end207

end207:                                           ; preds = %end177, %then216, %then205
  %v227 = add nuw i32 %v9, 1
  %v228 = icmp ult i32 %v227, %last
  br i1 %v228, label %loop7, label %end6

end6:                                             ; preds = %entry, %end207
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
define hidden void @k0_scale_adjoint.strided(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_scale_adjoint.strided.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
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

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nounwind }
attributes #5 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1, i32 1000}
!2 = !{!"branch_weights", i32 1000, i32 1}
