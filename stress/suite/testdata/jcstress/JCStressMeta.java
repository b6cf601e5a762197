package org.openjdk.jcstress.annotations;

@java.lang.annotation.Retention(java.lang.annotation.RetentionPolicy.RUNTIME)
public @interface JCStressMeta { Class<?> value(); }
