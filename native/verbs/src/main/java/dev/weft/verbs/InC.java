package dev.weft.verbs;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** The C expression that a constant equals. A test compiles each one for x86-64 and for AArch64. */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.FIELD)
@interface InC {
    String value();
}
