package org.openjdk.jcstress.annotations;

@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
@java.lang.annotation.Repeatable(Outcome.Several.class)
public @interface Outcome {
    String[] id() default "";
    Expect expect();
    String desc() default "";

    @java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
    @interface Several { Outcome[] value(); }
}
