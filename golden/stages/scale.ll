; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @k0_scale.dense.task(ptr noalias readonly align 8 dereferenceable(64) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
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

loop16:                                           ; preds = %end58, %then10
  %v18 = phi i32 [ 0, %then10 ], [ %v83, %end58 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end58 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v81, %end58 ]
  %v21 = getelementptr i8, ptr %block, i64 48
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = and i32 %v24, -8
  %v27 = add i32 %v19, %v26
  %v28 = icmp ult i32 %v19, %v27
  br i1 %v28, label %loop32, label %end31

loop32:                                           ; preds = %loop16, %loop32
  %v34 = phi i32 [ %v53, %loop32 ], [ %v19, %loop16 ]
  %v35 = getelementptr i8, ptr %block, i64 44
  %v36 = load i32, ptr %v35, align 4, !invariant.load !0
  %v37 = add i32 %v36, %v34
  %v38 = getelementptr i8, ptr %block, i64 8
  %v39 = load i64, ptr %v38, align 8, !invariant.load !0
  %v40 = inttoptr i64 %v39 to ptr
  %v41 = getelementptr i8, ptr %block, i64 24
  %v42 = load i64, ptr %v41, align 8, !invariant.load !0
  %v43 = inttoptr i64 %v42 to ptr
  %v44 = getelementptr float, ptr %v40, i32 %v37
  %v45 = load <8 x float>, ptr %v44, align 4, !invariant.load !0
  %v46 = getelementptr i8, ptr %block, i64 56
  %v47 = load float, ptr %v46, align 4, !invariant.load !0
  %v48 = insertelement <8 x float> poison, float %v47, i32 0
  %v49 = shufflevector <8 x float> %v48, <8 x float> poison, <8 x i32> zeroinitializer
  %v50 = fmul <8 x float> %v49, %v45
  %v51 = fmul <8 x float> %v50, %v45
  %v52 = getelementptr float, ptr %v43, i32 %v37
  store volatile <8 x float> %v51, ptr %v52, align 4
  %v53 = add nuw i32 %v34, 8
  %v54 = icmp ult i32 %v53, %v27
  br i1 %v54, label %loop32, label %end31

end31:                                            ; preds = %loop16, %loop32
  %v55 = icmp ne i32 %v27, %v25
  br i1 %v55, label %then56, label %end58

then56:                                           ; preds = %end31
  %v59 = sub i32 %v25, %v27
  %v60 = insertelement <8 x i32> poison, i32 %v59, i32 0
  %v61 = shufflevector <8 x i32> %v60, <8 x i32> poison, <8 x i32> zeroinitializer
  %v62 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v61
  %v63 = getelementptr i8, ptr %block, i64 44
  %v64 = load i32, ptr %v63, align 4, !invariant.load !0
  %v65 = add i32 %v64, %v27
  %v66 = getelementptr i8, ptr %block, i64 8
  %v67 = load i64, ptr %v66, align 8, !invariant.load !0
  %v68 = inttoptr i64 %v67 to ptr
  %v69 = getelementptr i8, ptr %block, i64 24
  %v70 = load i64, ptr %v69, align 8, !invariant.load !0
  %v71 = inttoptr i64 %v70 to ptr
  %v72 = getelementptr float, ptr %v68, i32 %v65
  %v73 = call <8 x float> @llvm.masked.load.v8f32.p0(ptr align 4 %v72, <8 x i1> %v62, <8 x float> zeroinitializer)
  %v74 = getelementptr i8, ptr %block, i64 56
  %v75 = load float, ptr %v74, align 4, !invariant.load !0
  %v76 = insertelement <8 x float> poison, float %v75, i32 0
  %v77 = shufflevector <8 x float> %v76, <8 x float> poison, <8 x i32> zeroinitializer
  %v78 = fmul <8 x float> %v77, %v73
  %v79 = fmul <8 x float> %v78, %v73
  %v80 = getelementptr float, ptr %v71, i32 %v65
  call void @llvm.masked.store.v8f32.p0(<8 x float> %v79, ptr align 4 %v80, <8 x i1> %v62)
  br label %end58

end58:                                            ; preds = %end31, %then56
  %v81 = sub i32 %v20, %v24
  %v82 = icmp ne i32 %v81, 0
  %v83 = add i32 %v18, 1
  br i1 %v82, label %loop16, label %end12

end12:                                            ; preds = %entry, %end58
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
define hidden void @k0_scale.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_scale.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <8 x float> @llvm.masked.load.v8f32.p0(ptr captures(none), <8 x i1>, <8 x float>) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.masked.store.v8f32.p0(<8 x float>, ptr captures(none), <8 x i1>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #5

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #6

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #7

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { nounwind }
attributes #7 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @scatter.0ptr.8i64.8float.0i32(ptr %p0, <8 x i64> %p1, <8 x float> %p2, i32 %p3) #0 {
entry:
  %slot1 = alloca <8 x i64>, align 64
  %slot2 = alloca <8 x float>, align 32
  store volatile <8 x i64> %p1, ptr %slot1, align 1
  store volatile <8 x float> %p2, ptr %slot2, align 1
  %v3 = icmp ne i32 %p3, 0
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %loop7
  %v9 = phi i32 [ %v17, %loop7 ], [ %p3, %entry ]
  %v10 = call i32 @llvm.cttz.i32(i32 %v9, i1 true)
  %v11 = getelementptr i64, ptr %slot1, i32 %v10
  %v12 = load i64, ptr %v11, align 1
  %v13 = getelementptr float, ptr %slot2, i32 %v10
  %v14 = load float, ptr %v13, align 1
  %v15 = getelementptr float, ptr %p0, i64 %v12
  store float %v14, ptr %v15, align 1
  %v16 = sub i32 %v9, 1
  %v17 = and i32 %v9, %v16
  %v18 = icmp ne i32 %v17, 0
  br i1 %v18, label %loop7, label %end6

end6:                                             ; preds = %entry, %loop7
  ret void
}

; Function Attrs: noinline nounwind
define internal void @k0_scale.strided.task(ptr noalias readonly align 8 dereferenceable(64) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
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
  %v18 = phi i32 [ 0, %then10 ], [ %v104, %end29 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end29 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v102, %end29 ]
  %v21 = getelementptr i8, ptr %block, i64 48
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = icmp ult i32 %v19, %v25
  br i1 %v26, label %loop30, label %end29

loop30:                                           ; preds = %loop16, %end94
  %v32 = phi i32 [ %v100, %end94 ], [ %v19, %loop16 ]
  %v33 = sub i32 %v25, %v32
  %v34 = insertelement <8 x i32> poison, i32 %v33, i32 0
  %v35 = shufflevector <8 x i32> %v34, <8 x i32> poison, <8 x i32> zeroinitializer
  %v36 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v35
  %v37 = getelementptr i8, ptr %block, i64 44
  %v38 = load i32, ptr %v37, align 4, !invariant.load !0
  %v39 = add i32 %v38, %v32
  %v40 = getelementptr i8, ptr %block, i64 8
  %v41 = load i64, ptr %v40, align 8, !invariant.load !0
  %v42 = inttoptr i64 %v41 to ptr
  %v43 = getelementptr i8, ptr %block, i64 24
  %v44 = load i64, ptr %v43, align 8, !invariant.load !0
  %v45 = inttoptr i64 %v44 to ptr
  %v46 = sext i32 %v39 to i64
  %v47 = insertelement <8 x i64> poison, i64 %v46, i32 0
  %v48 = shufflevector <8 x i64> %v47, <8 x i64> poison, <8 x i32> zeroinitializer
  %v49 = add <8 x i64> %v48, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v50 = getelementptr i8, ptr %block, i64 16
  %v51 = load i64, ptr %v50, align 8, !invariant.load !0
  %v52 = insertelement <8 x i64> poison, i64 %v51, i32 0
  %v53 = shufflevector <8 x i64> %v52, <8 x i64> poison, <8 x i32> zeroinitializer
  %v54 = mul <8 x i64> %v49, %v53
  %v55 = extractelement <8 x i64> %v54, i32 0
  %v56 = insertelement <8 x i64> poison, i64 %v55, i32 0
  %v57 = shufflevector <8 x i64> %v56, <8 x i64> poison, <8 x i32> zeroinitializer
  %v58 = add <8 x i64> %v57, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v59 = icmp eq <8 x i64> %v54, %v58
  %v60 = and <8 x i1> %v36, %v59
  %v61 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v60)
  br i1 %v61, label %then62, label %else63, !prof !1

then62:                                           ; preds = %loop30
  %v65 = extractelement <8 x i64> %v54, i32 0
  %v66 = getelementptr float, ptr %v42, i64 %v65
  %v67 = load <8 x float>, ptr %v66, align 4, !invariant.load !0
  br label %end64

else63:                                           ; preds = %loop30
  %v68 = getelementptr float, ptr %v42, <8 x i64> %v54
  %v69 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v68, <8 x i1> %v36, <8 x float> zeroinitializer)
  br label %end64

end64:                                            ; preds = %else63, %then62
  %v70 = phi <8 x float> [ %v67, %then62 ], [ %v69, %else63 ]
  %v71 = getelementptr i8, ptr %block, i64 56
  %v72 = load float, ptr %v71, align 4, !invariant.load !0
  %v73 = insertelement <8 x float> poison, float %v72, i32 0
  %v74 = shufflevector <8 x float> %v73, <8 x float> poison, <8 x i32> zeroinitializer
  %v75 = fmul <8 x float> %v74, %v70
  %v76 = fmul <8 x float> %v75, %v70
  %v77 = insertelement <8 x i64> poison, i64 %v46, i32 0
  %v78 = shufflevector <8 x i64> %v77, <8 x i64> poison, <8 x i32> zeroinitializer
  %v79 = add <8 x i64> %v78, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v80 = getelementptr i8, ptr %block, i64 32
  %v81 = load i64, ptr %v80, align 8, !invariant.load !0
  %v82 = insertelement <8 x i64> poison, i64 %v81, i32 0
  %v83 = shufflevector <8 x i64> %v82, <8 x i64> poison, <8 x i32> zeroinitializer
  %v84 = mul <8 x i64> %v79, %v83
  %v85 = extractelement <8 x i64> %v84, i32 0
  %v86 = insertelement <8 x i64> poison, i64 %v85, i32 0
  %v87 = shufflevector <8 x i64> %v86, <8 x i64> poison, <8 x i32> zeroinitializer
  %v88 = add <8 x i64> %v87, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v89 = icmp eq <8 x i64> %v84, %v88
  %v90 = and <8 x i1> %v36, %v89
  %v91 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v90)
  br i1 %v91, label %then92, label %else93, !prof !1

then92:                                           ; preds = %end64
  %v95 = extractelement <8 x i64> %v84, i32 0
  %v96 = getelementptr float, ptr %v45, i64 %v95
  store volatile <8 x float> %v76, ptr %v96, align 4
  br label %end94

else93:                                           ; preds = %end64
  %v97 = add <8 x i64> %v84, zeroinitializer
  %v98 = bitcast <8 x i1> %v36 to i8
  %v99 = zext i8 %v98 to i32
  call void @scatter.0ptr.8i64.8float.0i32(ptr %v45, <8 x i64> %v97, <8 x float> %v76, i32 %v99)
  br label %end94

end94:                                            ; preds = %else93, %then92
  %v100 = add nuw i32 %v32, 8
  %v101 = icmp ult i32 %v100, %v25
  br i1 %v101, label %loop30, label %end29

end29:                                            ; preds = %loop16, %end94
  %v102 = sub i32 %v20, %v24
  %v103 = icmp ne i32 %v102, 0
  %v104 = add i32 %v18, 1
  br i1 %v103, label %loop16, label %end12

end12:                                            ; preds = %entry, %end29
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
  br i1 %v17, label %then18, label %end20, !prof !1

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

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr>, <8 x i1>, <8 x float>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #5

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.and.v8i1(<8 x i1>) #3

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

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @k0_scale_adjoint.dense.task(ptr noalias readonly align 8 dereferenceable(80) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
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

loop16:                                           ; preds = %end76, %then10
  %v18 = phi i32 [ 0, %then10 ], [ %v119, %end76 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end76 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v117, %end76 ]
  %v21 = getelementptr i8, ptr %block, i64 64
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = and i32 %v24, -8
  %v27 = add i32 %v19, %v26
  %v28 = icmp ult i32 %v19, %v27
  br i1 %v28, label %loop32, label %end31

loop32:                                           ; preds = %loop16, %end65
  %v34 = phi i32 [ %v71, %end65 ], [ %v19, %loop16 ]
  %v35 = getelementptr i8, ptr %block, i64 60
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
  %v47 = getelementptr float, ptr %v40, i32 %v37
  %v48 = load <8 x float>, ptr %v47, align 4, !invariant.load !0
  %v49 = getelementptr float, ptr %v43, i32 %v37
  %v50 = load <8 x float>, ptr %v49, align 4
  %v51 = getelementptr i8, ptr %block, i64 72
  %v52 = load float, ptr %v51, align 4, !invariant.load !0
  %v53 = insertelement <8 x float> poison, float %v52, i32 0
  %v54 = shufflevector <8 x float> %v53, <8 x float> poison, <8 x i32> zeroinitializer
  %v55 = fmul <8 x float> %v54, %v48
  %v56 = fcmp oeq <8 x float> %v50, zeroinitializer
  %v57 = fmul <8 x float> %v50, %v55
  %v58 = select <8 x i1> %v56, <8 x float> zeroinitializer, <8 x float> %v57
  %v59 = fmul <8 x float> %v58, splat (float 2.000000e+00)
  %v60 = getelementptr i8, ptr %block, i64 76
  %v61 = load i32, ptr %v60, align 4, !invariant.load !0
  %v62 = icmp ne i32 %v61, 0
  br i1 %v62, label %then63, label %end65

then63:                                           ; preds = %loop32
  %v66 = getelementptr float, ptr %v46, i32 %v37
  %v67 = load <8 x float>, ptr %v66, align 4
  %v68 = fadd <8 x float> %v67, %v59
  %v69 = getelementptr float, ptr %v46, i32 %v37
  store volatile <8 x float> %v68, ptr %v69, align 4
  br label %end65

end65:                                            ; preds = %loop32, %then63
  %v70 = getelementptr float, ptr %v43, i32 %v37
  store volatile <8 x float> zeroinitializer, ptr %v70, align 4
  %v71 = add nuw i32 %v34, 8
  %v72 = icmp ult i32 %v71, %v27
  br i1 %v72, label %loop32, label %end31

end31:                                            ; preds = %loop16, %end65
  %v73 = icmp ne i32 %v27, %v25
  br i1 %v73, label %then74, label %end76

then74:                                           ; preds = %end31
  %v77 = sub i32 %v25, %v27
  %v78 = insertelement <8 x i32> poison, i32 %v77, i32 0
  %v79 = shufflevector <8 x i32> %v78, <8 x i32> poison, <8 x i32> zeroinitializer
  %v80 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v79
  %v81 = getelementptr i8, ptr %block, i64 60
  %v82 = load i32, ptr %v81, align 4, !invariant.load !0
  %v83 = add i32 %v82, %v27
  %v84 = getelementptr i8, ptr %block, i64 8
  %v85 = load i64, ptr %v84, align 8, !invariant.load !0
  %v86 = inttoptr i64 %v85 to ptr
  %v87 = getelementptr i8, ptr %block, i64 24
  %v88 = load i64, ptr %v87, align 8, !invariant.load !0
  %v89 = inttoptr i64 %v88 to ptr
  %v90 = getelementptr i8, ptr %block, i64 40
  %v91 = load i64, ptr %v90, align 8, !invariant.load !0
  %v92 = inttoptr i64 %v91 to ptr
  %v93 = getelementptr float, ptr %v86, i32 %v83
  %v94 = call <8 x float> @llvm.masked.load.v8f32.p0(ptr align 4 %v93, <8 x i1> %v80, <8 x float> zeroinitializer)
  %v95 = getelementptr float, ptr %v89, i32 %v83
  %v96 = call <8 x float> @llvm.masked.load.v8f32.p0(ptr align 4 %v95, <8 x i1> %v80, <8 x float> zeroinitializer)
  %v97 = getelementptr i8, ptr %block, i64 72
  %v98 = load float, ptr %v97, align 4, !invariant.load !0
  %v99 = insertelement <8 x float> poison, float %v98, i32 0
  %v100 = shufflevector <8 x float> %v99, <8 x float> poison, <8 x i32> zeroinitializer
  %v101 = fmul <8 x float> %v100, %v94
  %v102 = fcmp oeq <8 x float> %v96, zeroinitializer
  %v103 = fmul <8 x float> %v96, %v101
  %v104 = select <8 x i1> %v102, <8 x float> zeroinitializer, <8 x float> %v103
  %v105 = fmul <8 x float> %v104, splat (float 2.000000e+00)
  %v106 = getelementptr i8, ptr %block, i64 76
  %v107 = load i32, ptr %v106, align 4, !invariant.load !0
  %v108 = icmp ne i32 %v107, 0
  br i1 %v108, label %then109, label %end111

then109:                                          ; preds = %then74
  %v112 = getelementptr float, ptr %v92, i32 %v83
  %v113 = call <8 x float> @llvm.masked.load.v8f32.p0(ptr align 4 %v112, <8 x i1> %v80, <8 x float> zeroinitializer)
  %v114 = fadd <8 x float> %v113, %v105
  %v115 = getelementptr float, ptr %v92, i32 %v83
  call void @llvm.masked.store.v8f32.p0(<8 x float> %v114, ptr align 4 %v115, <8 x i1> %v80)
  br label %end111

end111:                                           ; preds = %then74, %then109
  %v116 = getelementptr float, ptr %v89, i32 %v83
  call void @llvm.masked.store.v8f32.p0(<8 x float> zeroinitializer, ptr align 4 %v116, <8 x i1> %v80)
  br label %end76

end76:                                            ; preds = %end31, %end111
  %v117 = sub i32 %v20, %v24
  %v118 = icmp ne i32 %v117, 0
  %v119 = add i32 %v18, 1
  br i1 %v118, label %loop16, label %end12

end12:                                            ; preds = %entry, %end76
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
define hidden void @k0_scale_adjoint.dense(ptr %block, ptr %workspace, i32 %first, i32 %last, i32 %flag) #2 {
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
  call void @k0_scale_adjoint.dense.task(ptr %block, ptr %workspace, i32 %v11, i32 %v14, i1 %v2, ptr %v6)
  br label %end20

end20:                                            ; preds = %loop9, %then18
  %v21 = icmp ne i32 %v14, %last
  br i1 %v21, label %loop9, label %done10

done10:                                           ; preds = %end20
  call void @llvm.x86.sse.ldmxcsr(ptr %slot7)
  ret void
}

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: read)
declare <8 x float> @llvm.masked.load.v8f32.p0(ptr captures(none), <8 x i1>, <8 x float>) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(argmem: write)
declare void @llvm.masked.store.v8f32.p0(<8 x float>, ptr captures(none), <8 x i1>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #5

; Function Attrs: nounwind
declare void @llvm.x86.sse.ldmxcsr(ptr) #6

; Function Attrs: nounwind memory(argmem: write)
declare void @llvm.x86.sse.stmxcsr(ptr) #7

attributes #0 = { noinline nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #1 = { cold noinline nounwind memory(inaccessiblemem: readwrite) "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" "target-features"="-vzeroupper" }
attributes #2 = { nounwind "no-builtins" "no-jump-tables"="true" "probe-stack"="inline-asm" }
attributes #3 = { nocallback nofree nosync nounwind willreturn memory(argmem: read) }
attributes #4 = { nocallback nofree nosync nounwind willreturn memory(argmem: write) }
attributes #5 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { nounwind }
attributes #7 = { nounwind memory(argmem: write) }

!0 = !{}
!1 = !{!"branch_weights", i32 1000, i32 1}

; ModuleID = '<string>'
source_filename = "<string>"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; Function Attrs: noinline nounwind
define internal void @scatter.0ptr.8i64.8float.0i32(ptr %p0, <8 x i64> %p1, <8 x float> %p2, i32 %p3) #0 {
entry:
  %slot1 = alloca <8 x i64>, align 64
  %slot2 = alloca <8 x float>, align 32
  store volatile <8 x i64> %p1, ptr %slot1, align 1
  store volatile <8 x float> %p2, ptr %slot2, align 1
  %v3 = icmp ne i32 %p3, 0
  br i1 %v3, label %loop7, label %end6

loop7:                                            ; preds = %entry, %loop7
  %v9 = phi i32 [ %v17, %loop7 ], [ %p3, %entry ]
  %v10 = call i32 @llvm.cttz.i32(i32 %v9, i1 true)
  %v11 = getelementptr i64, ptr %slot1, i32 %v10
  %v12 = load i64, ptr %v11, align 1
  %v13 = getelementptr float, ptr %slot2, i32 %v10
  %v14 = load float, ptr %v13, align 1
  %v15 = getelementptr float, ptr %p0, i64 %v12
  store float %v14, ptr %v15, align 1
  %v16 = sub i32 %v9, 1
  %v17 = and i32 %v9, %v16
  %v18 = icmp ne i32 %v17, 0
  br i1 %v18, label %loop7, label %end6

end6:                                             ; preds = %entry, %loop7
  ret void
}

; Function Attrs: noinline nounwind
define internal void @k0_scale_adjoint.strided.task(ptr noalias readonly align 8 dereferenceable(80) %block, ptr noalias align 64 %workspace, i32 %first, i32 %last, i1 %alone, ptr %poll) #0 {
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
  %v18 = phi i32 [ 0, %then10 ], [ %v172, %end29 ]
  %v19 = phi i32 [ %v5, %then10 ], [ 0, %end29 ]
  %v20 = phi i32 [ %v15, %then10 ], [ %v170, %end29 ]
  %v21 = getelementptr i8, ptr %block, i64 64
  %v22 = load i32, ptr %v21, align 4, !invariant.load !0
  %v23 = sub i32 %v22, %v19
  %v24 = call i32 @llvm.umin.i32(i32 %v23, i32 %v20)
  %v25 = add i32 %v19, %v24
  %v26 = icmp ult i32 %v19, %v25
  br i1 %v26, label %loop30, label %end29

loop30:                                           ; preds = %loop16, %end162
  %v32 = phi i32 [ %v168, %end162 ], [ %v19, %loop16 ]
  %v33 = sub i32 %v25, %v32
  %v34 = insertelement <8 x i32> poison, i32 %v33, i32 0
  %v35 = shufflevector <8 x i32> %v34, <8 x i32> poison, <8 x i32> zeroinitializer
  %v36 = icmp slt <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7>, %v35
  %v37 = getelementptr i8, ptr %block, i64 60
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
  %v69 = getelementptr float, ptr %v42, i64 %v68
  %v70 = load <8 x float>, ptr %v69, align 4, !invariant.load !0
  br label %end67

else66:                                           ; preds = %loop30
  %v71 = getelementptr float, ptr %v42, <8 x i64> %v57
  %v72 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v71, <8 x i1> %v36, <8 x float> zeroinitializer)
  br label %end67

end67:                                            ; preds = %else66, %then65
  %v73 = phi <8 x float> [ %v70, %then65 ], [ %v72, %else66 ]
  %v74 = insertelement <8 x i64> poison, i64 %v49, i32 0
  %v75 = shufflevector <8 x i64> %v74, <8 x i64> poison, <8 x i32> zeroinitializer
  %v76 = add <8 x i64> %v75, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v77 = getelementptr i8, ptr %block, i64 32
  %v78 = load i64, ptr %v77, align 8, !invariant.load !0
  %v79 = insertelement <8 x i64> poison, i64 %v78, i32 0
  %v80 = shufflevector <8 x i64> %v79, <8 x i64> poison, <8 x i32> zeroinitializer
  %v81 = mul <8 x i64> %v76, %v80
  %v82 = extractelement <8 x i64> %v81, i32 0
  %v83 = insertelement <8 x i64> poison, i64 %v82, i32 0
  %v84 = shufflevector <8 x i64> %v83, <8 x i64> poison, <8 x i32> zeroinitializer
  %v85 = add <8 x i64> %v84, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v86 = icmp eq <8 x i64> %v81, %v85
  %v87 = and <8 x i1> %v36, %v86
  %v88 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v87)
  br i1 %v88, label %then89, label %else90, !prof !1

then89:                                           ; preds = %end67
  %v92 = extractelement <8 x i64> %v81, i32 0
  %v93 = getelementptr float, ptr %v45, i64 %v92
  %v94 = load <8 x float>, ptr %v93, align 4
  br label %end91

else90:                                           ; preds = %end67
  %v95 = getelementptr float, ptr %v45, <8 x i64> %v81
  %v96 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v95, <8 x i1> %v36, <8 x float> zeroinitializer)
  br label %end91

end91:                                            ; preds = %else90, %then89
  %v97 = phi <8 x float> [ %v94, %then89 ], [ %v96, %else90 ]
  %v98 = getelementptr i8, ptr %block, i64 72
  %v99 = load float, ptr %v98, align 4, !invariant.load !0
  %v100 = insertelement <8 x float> poison, float %v99, i32 0
  %v101 = shufflevector <8 x float> %v100, <8 x float> poison, <8 x i32> zeroinitializer
  %v102 = fmul <8 x float> %v101, %v73
  %v103 = fcmp oeq <8 x float> %v97, zeroinitializer
  %v104 = fmul <8 x float> %v97, %v102
  %v105 = select <8 x i1> %v103, <8 x float> zeroinitializer, <8 x float> %v104
  %v106 = fmul <8 x float> %v105, splat (float 2.000000e+00)
  %v107 = getelementptr i8, ptr %block, i64 76
  %v108 = load i32, ptr %v107, align 4, !invariant.load !0
  %v109 = icmp ne i32 %v108, 0
  br i1 %v109, label %then110, label %end112

then110:                                          ; preds = %end91
  %v113 = insertelement <8 x i64> poison, i64 %v49, i32 0
  %v114 = shufflevector <8 x i64> %v113, <8 x i64> poison, <8 x i32> zeroinitializer
  %v115 = add <8 x i64> %v114, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v116 = getelementptr i8, ptr %block, i64 48
  %v117 = load i64, ptr %v116, align 8, !invariant.load !0
  %v118 = insertelement <8 x i64> poison, i64 %v117, i32 0
  %v119 = shufflevector <8 x i64> %v118, <8 x i64> poison, <8 x i32> zeroinitializer
  %v120 = mul <8 x i64> %v115, %v119
  %v121 = extractelement <8 x i64> %v120, i32 0
  %v122 = insertelement <8 x i64> poison, i64 %v121, i32 0
  %v123 = shufflevector <8 x i64> %v122, <8 x i64> poison, <8 x i32> zeroinitializer
  %v124 = add <8 x i64> %v123, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v125 = icmp eq <8 x i64> %v120, %v124
  %v126 = and <8 x i1> %v36, %v125
  %v127 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v126)
  br i1 %v127, label %then128, label %else129, !prof !1

then128:                                          ; preds = %then110
  %v131 = extractelement <8 x i64> %v120, i32 0
  %v132 = getelementptr float, ptr %v48, i64 %v131
  %v133 = load <8 x float>, ptr %v132, align 4
  br label %end130

else129:                                          ; preds = %then110
  %v134 = getelementptr float, ptr %v48, <8 x i64> %v120
  %v135 = call <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr> align 4 %v134, <8 x i1> %v36, <8 x float> zeroinitializer)
  br label %end130

end130:                                           ; preds = %else129, %then128
  %v136 = phi <8 x float> [ %v133, %then128 ], [ %v135, %else129 ]
  %v137 = fadd <8 x float> %v136, %v106
  %v138 = extractelement <8 x i64> %v120, i32 0
  %v139 = insertelement <8 x i64> poison, i64 %v138, i32 0
  %v140 = shufflevector <8 x i64> %v139, <8 x i64> poison, <8 x i32> zeroinitializer
  %v141 = add <8 x i64> %v140, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v142 = icmp eq <8 x i64> %v120, %v141
  %v143 = and <8 x i1> %v36, %v142
  %v144 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v143)
  br i1 %v144, label %then145, label %else146, !prof !1

then145:                                          ; preds = %end130
  %v148 = extractelement <8 x i64> %v120, i32 0
  %v149 = getelementptr float, ptr %v48, i64 %v148
  store volatile <8 x float> %v137, ptr %v149, align 4
  br label %end112

else146:                                          ; preds = %end130
  %v150 = add <8 x i64> %v120, zeroinitializer
  %v151 = bitcast <8 x i1> %v36 to i8
  %v152 = zext i8 %v151 to i32
  call void @scatter.0ptr.8i64.8float.0i32(ptr %v48, <8 x i64> %v150, <8 x float> %v137, i32 %v152)
  br label %end112

end112:                                           ; preds = %end91, %then145, %else146
  %v153 = extractelement <8 x i64> %v81, i32 0
  %v154 = insertelement <8 x i64> poison, i64 %v153, i32 0
  %v155 = shufflevector <8 x i64> %v154, <8 x i64> poison, <8 x i32> zeroinitializer
  %v156 = add <8 x i64> %v155, <i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7>
  %v157 = icmp eq <8 x i64> %v81, %v156
  %v158 = and <8 x i1> %v36, %v157
  %v159 = call i1 @llvm.vector.reduce.and.v8i1(<8 x i1> %v158)
  br i1 %v159, label %then160, label %else161, !prof !1

then160:                                          ; preds = %end112
  %v163 = extractelement <8 x i64> %v81, i32 0
  %v164 = getelementptr float, ptr %v45, i64 %v163
  store volatile <8 x float> zeroinitializer, ptr %v164, align 4
  br label %end162

else161:                                          ; preds = %end112
  %v165 = add <8 x i64> %v81, zeroinitializer
  %v166 = bitcast <8 x i1> %v36 to i8
  %v167 = zext i8 %v166 to i32
  call void @scatter.0ptr.8i64.8float.0i32(ptr %v45, <8 x i64> %v165, <8 x float> zeroinitializer, i32 %v167)
  br label %end162

end162:                                           ; preds = %else161, %then160
  %v168 = add nuw i32 %v32, 8
  %v169 = icmp ult i32 %v168, %v25
  br i1 %v169, label %loop30, label %end29

end29:                                            ; preds = %loop16, %end162
  %v170 = sub i32 %v20, %v24
  %v171 = icmp ne i32 %v170, 0
  %v172 = add i32 %v18, 1
  br i1 %v171, label %loop16, label %end12

end12:                                            ; preds = %entry, %end29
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
  br i1 %v17, label %then18, label %end20, !prof !1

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

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare <8 x float> @llvm.masked.gather.v8f32.v8p0(<8 x ptr>, <8 x i1>, <8 x float>) #4

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare i32 @llvm.umin.i32(i32, i32) #5

; Function Attrs: nocallback nofree nosync nounwind speculatable willreturn memory(none)
declare i1 @llvm.vector.reduce.and.v8i1(<8 x i1>) #3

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
