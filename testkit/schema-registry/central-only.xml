<?xml version="1.0" encoding="UTF-8"?>
<!-- Apicurio's POMs name repositories besides Maven Central. With these settings Maven asks none of them. -->
<settings>
  <mirrors>
    <mirror>
      <id>central-only</id>
      <mirrorOf>*,!central</mirrorOf>
      <url>file:///nowhere</url>
    </mirror>
  </mirrors>
</settings>
