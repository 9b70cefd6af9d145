<?xml version="1.0" encoding="utf-8"?>
<LinearLayout xmlns:android="http://schemas.android.com/apk/res/android"
    android:layout_width="match_parent" android:layout_height="match_parent"
    android:fitsSystemWindows="true" android:orientation="vertical">

    <FrameLayout
        android:layout_width="match_parent" android:layout_height="0dp" android:layout_weight="1">

        <dev.relight.RelightView android:id="@+id/picture"
            android:layout_width="match_parent" android:layout_height="match_parent" />

        <View android:id="@+id/lamp" android:background="@drawable/lamp"
            android:layout_width="32dp" android:layout_height="32dp"
            android:layout_gravity="center" />
    </FrameLayout>

    <TextView android:id="@+id/status" android:padding="12dp" android:text="Loading…"
        android:layout_width="match_parent" android:layout_height="wrap_content" />

    <LinearLayout android:layout_width="wrap_content" android:layout_height="wrap_content"
        android:layout_gravity="center_horizontal">

        <Button android:id="@+id/photo" android:text="Photo"
            android:layout_width="wrap_content" android:layout_height="wrap_content" />

        <Button android:id="@+id/camera" android:text="Camera"
            android:layout_width="wrap_content" android:layout_height="wrap_content" />

        <Button android:id="@+id/self_test" android:text="Self-test"
            android:layout_width="wrap_content" android:layout_height="wrap_content" />
    </LinearLayout>
</LinearLayout>
