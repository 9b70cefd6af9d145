# LiteRT's native code throws this by name. Without it, a refused GPU would end the process.
-keep class com.google.ai.edge.litert.LiteRtException { <init>(...); }

# MediaPipe finds classes from native code, its protos' fields by name, and its logger's caller on
# the stack.
-keep class com.google.mediapipe.** { *; }
-keepclassmembers class * extends com.google.protobuf.GeneratedMessageLite { <fields>; }
-keep class com.google.common.flogger.** { *; }

# Named by MediaPipe's profiler and annotation processors, which no app has or runs.
-dontwarn com.google.mediapipe.**
-dontwarn com.google.auto.value.**
-dontwarn javax.lang.model.**
